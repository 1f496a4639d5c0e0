PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/python -m pip install -q
ONE_THREAD := OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo test lint pytest site pictures test-lowest benchmark gpu playroom

demo: $(VENV)/installed
	$(BIN)/surprise-wrappers compare --env surprise/SparseCartpoleSwingup-v0 --algo trpo \
		--bonus none auto --steps 400000 --seeds 4 --out runs/demo

test: pytest lint

lint: site
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

site: $(VENV)/installed-dev
	$(BIN)/zensical build --strict --clean

pictures: $(VENV)/installed-dev
	$(ONE_THREAD) $(BIN)/python benchmarks/learning/pictures.py

pytest: $(VENV)/installed-dev
	$(BIN)/pytest -q -n 2 --maxschedchunk 1

# The tests' robot tasks ask for a later Gymnasium than they need.
test-lowest:
	PIP_CONSTRAINT=$(CURDIR)/.ci/lowest.txt $(MAKE) VENV=.venv-lowest .venv-lowest/installed-dev
	.venv-lowest/bin/python -m pip install -q --no-deps "gymnasium-robotics>=1.4"
	.venv-lowest/bin/pytest -q -n 2 --maxschedchunk 1

benchmark: .peer/installed
	$(ONE_THREAD) PYTHONPATH=.peer $(BIN)/python benchmarks/speed/cost.py
	$(ONE_THREAD) PYTHONPATH=.peer $(BIN)/python benchmarks/speed/paper_cost.py
	$(ONE_THREAD) PYTHONPATH=.peer $(BIN)/python benchmarks/speed/replay_cost.py
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/off_policy_overhead.py
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/skills_cost.py
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/crossover.py
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/tasks.py
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/endurance.py
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/ppo_overhead.py --env CartPole-v1 playback-128 --transitions 30720
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/startup.py

gpu: .peer/installed
	$(BIN)/python -c "import torch; print(torch.cuda.get_device_name())"
	$(BIN)/pytest -q -m cuda
	$(BIN)/python benchmarks/speed/devices.py
	$(ONE_THREAD) PYTHONPATH=.peer $(BIN)/python benchmarks/speed/cost.py --device cuda
	$(ONE_THREAD) $(BIN)/python benchmarks/speed/crossover.py --device cuda

playroom: $(VENV)/installed-dev
	$(ONE_THREAD) $(BIN)/surprise-wrappers playroom --steps 300000 --seeds 10 --out benchmarks/results/playroom
	mv benchmarks/results/playroom/1-order.png docs/images/playroom-order.png
	mv benchmarks/results/playroom/calls.png docs/images/playroom-calls.png

include benchmarks/learning/paper.mk benchmarks/learning/replay.mk benchmarks/learning/results.mk

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(INSTALL) -e ".[dev]"
	touch $@ $(VENV)/installed

# The peers' own pins cannot be resolved beside the zoo's, and they are no dependency.
.peer/installed: | $(VENV)/installed-dev
	$(BIN)/python -m pip install -q --no-deps --upgrade --target .peer rllte-core==1.0.1 termcolor pynvml==11.5.0 \
		tianshou==2.1.0 h5py deepdiff orderly-set overrides sensai-utils tensorboard absl-py pettingzoo \
		rsl-rl-lib==6.1.0 tensordict pyvers
	touch $@
