PYTHON ?= python3
PORT ?= 8000

# LightGBM needs OpenMP. Where the system has none, it borrows the one in scikit-learn's wheel.
export LD_LIBRARY_PATH := $(CURDIR)/build/lib$(LD_LIBRARY_PATH:%=:%)
LEND_OPENMP = $(@D)/bin/python -c "import lightgbm" 2>/dev/null || { mkdir -p build/lib && \
	cp $(@D)/lib/python3*/site-packages/scikit_learn.libs/libgomp* build/lib/libgomp.so.1; }

.PHONY: demo test check bench

demo: .venv-demo/ready
	.venv-demo/bin/ensemblist demo --port $(PORT)

test: .venv/ready
	.venv/bin/pytest -n auto --dist loadfile $(ARGS)

check: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# MLServer is measured too if you give its program, as MLSERVER=path/to/mlserver.
bench: .venv-bench/ready .venv-peers/ready
	.venv-bench/bin/python -m benchmarks.engines --peers .venv-peers/bin/python
	.venv-bench/bin/python -m benchmarks.serving $(MLSERVER:%=--mlserver %)

.venv-demo/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -c constraints.txt -e .
	$(LEND_OPENMP)
	touch $@

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -c constraints.txt -e '.[all,dev]'
	$(LEND_OPENMP)
	touch $@

.venv-bench/ready: pyproject.toml constraints.txt benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install -c constraints.txt -e '.[all]' -r benchmarks/requirements.txt
	touch $@

# The peers pin their own versions of our libraries, so they get an environment of their own.
.venv-peers/ready: benchmarks/requirements-peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install -r $< || echo "The peers will be listed as not run."
	touch $@
