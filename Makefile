PYTHON ?= python3
PORT ?= 8000

.PHONY: demo test check

demo: .venv-demo/ready
	.venv-demo/bin/ensemblist demo --port $(PORT)

test: .venv/ready
	.venv/bin/pytest -n auto --dist loadfile $(ARGS)

check: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv-demo/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install -c constraints.txt -e .
	touch $@

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install -c constraints.txt -e '.[all,dev]'
	touch $@
