# The runs behind docs/results.md. `make results` trains them all, and `make results-swingup` one table.

TRPO_CAR := --algo trpo --env surprise/SparseMountainCar-v0
TRPO_SWINGUP := --algo trpo --env surprise/SparseCartpoleSwingup-v0
TRPO_CHEETAH := --algo trpo --env surprise/SparseHalfCheetah-v0
TRPO_SWIMMER := --algo trpo --env surprise/SparseSwimmer-v0
TRPO_TV := --algo trpo --env surprise/NoisyTV-v0
HELD_OUT := --algo ppo --conf-file benchmarks.held_out
PPO_MAZE := $(HELD_OUT) --steps 300000 --env gymnasium_robotics:PointMaze_Large-v3
# Seeds 0 to 4 of the dense tasks led to parts of the weight's rule.
DENSE := $(HELD_OUT) --steps 200000 --first-seed 5
# With the default entry, neither arm learns this one.
PPO_PENDULUM := $(DENSE) --env Pendulum-v1 --hyperparams gamma:0.9 n_epochs:10

results.car := $(TRPO_CAR) --bonus auto
results.car-trpo := $(TRPO_CAR) --bonus none surprisal learning_progress
results.swingup := $(TRPO_SWINGUP) --bonus none auto
results.cheetah := $(TRPO_CHEETAH) --bonus auto
results.cheetah-trpo := $(TRPO_CHEETAH) --bonus none surprisal learning_progress --seeds 15
results.swimmer := $(TRPO_SWIMMER) --bonus auto
results.swimmer-trpo := $(TRPO_SWIMMER) --bonus none
results.gather := --algo trpo --env surprise/SwimmerGather-v0 --bonus auto --seeds 3
results.noisy-tv := $(TRPO_TV) --bonus auto
results.noisy-tv-trpo := $(TRPO_TV) --bonus none surprisal learning_progress rnd icm disagreement
results.noisy-tv-paper := $(TRPO_TV) --bonus surprisal learning_progress --option scaling paper --eta 0.03

results.held-out-small := $(HELD_OUT) --steps 200000 \
	--env MountainCar-v0 FrozenLake8x8-v1 $(addprefix benchmarks.held_out:,Lock-v0 Hanoi-v0 Puck-v0)
results.door-key := $(HELD_OUT) --steps 300000 --env minigrid:MiniGrid-DoorKey-8x8-v0
results.maze := $(PPO_MAZE) --bonus auto
results.maze-ppo := $(PPO_MAZE) --bonus none
results.cartpole := $(DENSE) --env CartPole-v1
results.dense-cheetah := $(DENSE) --env HalfCheetah-v5 --bonus auto
results.dense-cheetah-ppo := $(DENSE) --env HalfCheetah-v5 --bonus none
results.pendulum := $(PPO_PENDULUM) --bonus auto
results.pendulum-ppo := $(PPO_PENDULUM) --bonus none

# The whole default's figures at these steps come from the longer runs above.
results.ablation-cheetah := $(TRPO_CHEETAH) --steps 300000 --bonus auto --option without frontier
results.ablation-swingup := $(TRPO_SWINGUP) --steps 300000 --bonus auto --option without surprisal novelty
results.ablation-tv := $(TRPO_TV) --bonus auto --option without novelty fade
results.ablation-cost := $(HELD_OUT) --env MountainCar-v0 --steps 200000 --bonus auto --option without reward_scale
results.ablation-hanoi := $(HELD_OUT) --env benchmarks.held_out:Hanoi-v0 --steps 200000 --bonus auto --option without novelty

RESULT_TABLES := $(subst .,-,$(filter results.%,$(.VARIABLES)))
.PHONY: results results-peers $(RESULT_TABLES)

results: $(RESULT_TABLES) results-peers
	$(ONE_THREAD) $(BIN)/python benchmarks/car_speed.py > docs/results/car-speed.csv
	$(ONE_THREAD) $(BIN)/python benchmarks/noisy_tv.py
	$(BIN)/python benchmarks/read_results.py
	cp runs/results/swingup/*.png docs/results/swingup.png
	$(BIN)/surprise-wrappers video runs/results/swingup/runs/*_auto_seed0_* --steps 250 --out docs/results/swingup.gif

$(RESULT_TABLES): results-%: $(VENV)/installed-dev
	$(COMPARE) $(results.$*) --out runs/results/$*
	cp runs/results/$*/runs.csv docs/results/$*.csv

results-peers: .peer/installed
	PYTHONPATH=.peer:benchmarks $(BIN)/python benchmarks/peers.py
