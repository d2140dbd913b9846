PYTHON ?= python3
PORT ?= 8000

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
	touch $@

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -c constraints.txt -e '.[all,dev]'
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
