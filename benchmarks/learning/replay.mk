# The runs behind docs/replay.md.

.PHONY: replay replay-cliffwalk replay-dqn replay-model replay-cheetah

replay: replay-cliffwalk replay-dqn replay-model replay-cheetah

replay-cliffwalk: $(VENV)/installed-dev
	$(BIN)/surprise-wrappers cliffwalk --max-n 14 --out benchmarks/results/replay
	mv benchmarks/results/replay/cliffwalk.png docs/images

replay-dqn: $(VENV)/installed-dev
	for kind in uniform prioritized; do \
		$(COMPARE) --env MountainCar-v0 --algo dqn --bonus none --conf-file zoo_configs.dqn_$$kind --out runs/replay/$$kind \
		&& cp runs/replay/$$kind/runs.csv benchmarks/results/replay/dqn-$$kind.csv || exit; done

MODEL_REPLAY := --algo trpo --bonus surprisal --option replay uniform prioritized

replay-model: $(VENV)/installed-dev
	$(ONE_THREAD) $(BIN)/python benchmarks/learning/rare_transitions.py
	$(COMPARE) $(MODEL_REPLAY) --env surprise/SparseMountainCar-v0 surprise/SparseHalfCheetah-v0 --out runs/replay/model
	cp runs/replay/model/runs.csv benchmarks/results/replay/model.csv
	$(COMPARE) $(MODEL_REPLAY) --env surprise/SparseCartpoleSwingup-v0 --steps 750000 --out runs/replay/swingup \
		--hyperparams vec_env_wrapper:"[]" policy_kwargs:"{'net_arch': {'pi': [32], 'vf': [64, 64]}}"
	cp runs/replay/swingup/runs.csv benchmarks/results/replay/swingup.csv

# The same seeds with uniform replay are those of `make results`.
replay-cheetah: $(VENV)/installed-dev
	$(COMPARE) --algo trpo --bonus surprisal --option replay prioritized --env surprise/SparseHalfCheetah-v0 \
		--first-seed 5 --seeds 10 --out runs/replay/cheetah
	cp runs/replay/cheetah/runs.csv benchmarks/results/replay/cheetah.csv
