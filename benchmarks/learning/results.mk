# The runs behind docs/results.md. `make results` trains them all, and `make results-swingup` one table.

TRPO_CAR := --algo trpo --env surprise/SparseMountainCar-v0
TRPO_SWINGUP := --algo trpo --env surprise/SparseCartpoleSwingup-v0
TRPO_CHEETAH := --algo trpo --env surprise/SparseHalfCheetah-v0
TRPO_SWIMMER := --algo trpo --env surprise/SparseSwimmer-v0
TRPO_TV := --algo trpo --env surprise/NoisyTV-v0

results.car := $(TRPO_CAR) --bonus auto
results.car-trpo := $(TRPO_CAR) --bonus none surprisal learning_progress
results.swingup := $(TRPO_SWINGUP) --bonus auto
results.swingup-trpo := $(TRPO_SWINGUP) --bonus none
results.cheetah := $(TRPO_CHEETAH) --bonus auto
results.cheetah-trpo := $(TRPO_CHEETAH) --bonus none surprisal learning_progress --seeds 15
results.swimmer := $(TRPO_SWIMMER) --bonus auto
results.swimmer-trpo := $(TRPO_SWIMMER) --bonus none
results.noisy-tv := $(TRPO_TV) --bonus auto
results.noisy-tv-trpo := $(TRPO_TV) --bonus none surprisal learning_progress rnd icm disagreement
results.noisy-tv-paper := $(TRPO_TV) --bonus surprisal learning_progress --option scaling paper --eta 0.03
results.lengths := --algo ppo --env surprise/NoisyTV-v0 --bonus none auto --seeds 3

minigrid = --algo ppo --bonus auto --seeds 3 --env minigrid:MiniGrid-$(1)-v0 --steps $(2) --hyperparams env_wrapper:$(3)
FLAT := "['minigrid.wrappers.ImgObsWrapper','gymnasium.wrappers.FlattenObservation']"
RGB := "['minigrid.wrappers.RGBImgPartialObsWrapper','minigrid.wrappers.ImgObsWrapper']"
results.doorkey-8 := $(call minigrid,DoorKey-8x8,200000,$(FLAT))
results.doorkey-16 := $(call minigrid,DoorKey-16x16,1000000,$(FLAT))
results.multiroom := $(call minigrid,MultiRoom-N6,750000,$(FLAT))
results.keycorridor-3 := $(call minigrid,KeyCorridorS3R3,400000,$(FLAT))
results.keycorridor-4 := $(call minigrid,KeyCorridorS4R3,1000000,$(FLAT))
results.obstructed := $(call minigrid,ObstructedMaze-1Dlhb,1000000,$(FLAT))
results.doorkey-rgb := $(call minigrid,DoorKey-8x8,500000,$(RGB))

# The whole default's figures come from the longer runs above, and from the suite's baselines.
results.ablation-cheetah := $(TRPO_CHEETAH) --steps 300000 --bonus auto --option without frontier
ablation-model := --tasks CrowdedRooms --option without surprisal
ablation-actions := --tasks Puck --option without action_surprisal
x100-unclipped := --tasks Hanoi --habit x100 --hyperparams max_grad_norm:1e9
BENCH_TABLES := ablation-model ablation-actions x100-unclipped

RESULT_TABLES := $(subst .,-,$(filter results.%,$(.VARIABLES)))
.PHONY: results baselines $(BENCH_TABLES) $(RESULT_TABLES)

results: $(RESULT_TABLES) $(BENCH_TABLES) demo
	$(ONE_THREAD) $(BIN)/python benchmarks/learning/first_example.py > benchmarks/results/first-example.csv
	$(ONE_THREAD) $(BIN)/python benchmarks/learning/car_speed.py > benchmarks/results/car-speed.csv
	$(ONE_THREAD) $(BIN)/python benchmarks/learning/noisy_tv.py
	$(BIN)/python benchmarks/learning/read_results.py
	cp runs/demo/*.png docs/images/swingup.png
	$(BIN)/surprise-wrappers video runs/results/swingup/runs/*_auto_seed0_* --steps 250 --out docs/images/swingup.gif

$(RESULT_TABLES): results-%: $(VENV)/installed-dev
	$(COMPARE) $(results.$*) --out runs/results/$*
	cp runs/results/$*/runs.csv benchmarks/results/$*.csv

$(BENCH_TABLES): $(VENV)/installed-dev
	$(BIN)/surprise-wrappers bench --bonus auto $($@) --out runs/results/$@
	cp runs/results/$@/runs.csv benchmarks/results/$@.csv

# The runs behind the suite's tables.
baselines: .peer/installed
	PYTHONPATH=.peer $(BIN)/python benchmarks/learning/baselines.py
