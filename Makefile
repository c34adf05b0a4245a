# Uses the ROS 2 that is sourced, or else ROS 2 from PyPI inside .venv.
ROS := $(shell tools/ros_kind.sh)
WANTED := $(file < .python-version)
PYTHON ?= $(or $(shell tools/find_python.sh),$(error Python $(WANTED) is needed. Get it with \
	`uv python install $(WANTED)` or `apt install python$(WANTED)-venv python$(WANTED)-dev`, or give PYTHON=FILE))
IN_WORKSPACE := tools/in_workspace.sh
PIP := env -u PYTHONPATH .venv/bin/python -m pip --disable-pip-version-check
TORCH := torch==2.16.0 torchvision==0.29.2
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
LOCK := uv pip compile --quiet --universal --upgrade --python-version 3.12 --no-header --no-annotate \
	--extra simulate --extra study uav_detect_py/setup.py requirements/tools.in

.PHONY: demo test bench lint build setup extras lock clean

demo: build
	$(IN_WORKSPACE) python tools/demo.py bags/sample --airframe ardrone2 --out out/demo

test: lint build
	$(IN_WORKSPACE) python -m pytest $(PYTEST_ARGS)

bench: build .venv/peer/.done
	$(IN_WORKSPACE) python benchmarks/bench.py .venv/peer/bin/python $(BENCH_ARGS)

# Ultralytics is AGPL, so it has an environment of its own. That borrows our PyTorch and rclpy.
.venv/peer/.done: requirements/peer.txt .venv/.extras
	.venv/bin/python -m venv .venv/peer
	cd .venv && for packages in lib/*/site-packages; do realpath $$packages > peer/$$packages/base.pth; done
	.venv/peer/bin/pip --disable-pip-version-check install --quiet --no-deps -r requirements/peer.txt
	touch $@

lint: extras
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	env -u PYTHONPATH .venv/bin/mypy
	.venv/bin/lint-imports

build: setup
	tools/build.sh $(ROS)

setup: .venv/.$(ROS)

.venv/.$(ROS): requirements/$(ROS).txt uav_detect_py/setup.py .python-version
	@test $(ROS) != wheels || test "$$(uname -sm)" = "Linux x86_64" || \
		{ echo "PyPI has ROS 2 only for x86-64 Linux: source an installed one, or see docs/install.md"; false; }
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12) and "Python 3.12 or later is needed, and with it ROS 2 Jazzy or later")'
	test -f $@ && test "$$(.venv/bin/python -V)" = "$$($(PYTHON) -V)" || rm -rf .venv build install
	$(PYTHON) -m venv $(if $(filter wheels,$(ROS)),,--system-site-packages) .venv
	touch .venv/COLCON_IGNORE
	$(PIP) install --quiet --no-deps -r requirements/$(ROS).txt
	$(PIP) install --quiet --no-deps --no-build-isolation --editable uav_detect_py
	$(if $(filter wheels,$(ROS)),.venv/bin/python tools/mend_wheels.py)
	touch $@

extras: .venv/.extras

# PyPI's PyTorch brings gigabytes of CUDA, so where there is no GPU, the CPU build is tried first.
.venv/.extras: .venv/.$(ROS)
	$(if $(TORCH_INDEX),nvidia-smi >/dev/null 2>&1 || $(PIP) install --quiet --no-deps --retries 0 --index-url $(TORCH_INDEX) $(TORCH) || true)
	$(PIP) install --quiet --constraint requirements/$(ROS).txt $(TORCH) timm==1.1.0
	touch $@

lock:
	$(LOCK) requirements/wheels.in --output-file requirements/wheels.txt
	$(LOCK) requirements/jazzy.in --output-file requirements/jazzy.txt
	$(LOCK) --output-file requirements/sourced.txt

clean:
	rm -rf .venv build install log
