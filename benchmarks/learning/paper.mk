# The runs behind docs/paper.md. `make paper` trains them all, and `make paper-car` one table.

COMPARE ?= $(BIN)/surprise-wrappers compare
ALL_BONUSES := --bonus none surprisal learning_progress prediction_error random
CAR := --env surprise/SparseMountainCar-v0 --steps 500000
SWINGUP := --env surprise/SparseCartpoleSwingup-v0 --steps 2000000

paper.car := $(CAR) $(ALL_BONUSES)
paper.swingup := $(SWINGUP) $(ALL_BONUSES) --option lag 1 10 --first-seed 5
paper.cheetah := --env surprise/SparseHalfCheetah-v0 --steps 1000000 $(ALL_BONUSES)
paper.swimmer := --env surprise/SparseSwimmer-v0 --steps 750000 $(ALL_BONUSES)
paper.freeway := --env surprise/FreewayRam-v0 --steps 3000000 --bonus none surprisal \
	--hyperparams n_steps:1000 --option train_freq 10000
paper.brief := --env surprise/SwimmerGather-v0 surprise/PongRam-v0 surprise/BankHeistRam-v0 surprise/VentureRam-v0 \
	--steps 100000 --bonus surprisal --seeds 1 --hyperparams n_steps:1000 --option train_freq 10000

# The experiments that chose the agent's settings. The swing-up's own table has seeds that they did not use.
WHY := $(SWINGUP) --bonus surprisal
RAW_REWARD := normalize:False
SHORT_HORIZON := gamma:0.95 gae_lambda:1.0
paper.why-literal := $(WHY) --hyperparams $(RAW_REWARD)
paper.why-scaled := $(WHY)
paper.why-short := $(WHY) --hyperparams $(RAW_REWARD) $(SHORT_HORIZON)
paper.why-scaled-short := $(SWINGUP) $(ALL_BONUSES) --option lag 1 10 --hyperparams $(SHORT_HORIZON)
paper.why-car := $(CAR) --bonus surprisal --hyperparams gamma:0.995 gae_lambda:0.95
# A critic with no hidden units that is never fitted outputs 0, as the authors' does until reward is found.
paper.why-no-critic := $(WHY) --hyperparams $(RAW_REWARD) n_critic_updates:0 \
	policy_kwargs:"{'net_arch': {'pi': [32], 'vf': [0]}, 'ortho_init': False}"

PAPER_TABLES := $(addprefix paper-,car swingup cheetah swimmer freeway brief \
	why-literal why-scaled why-short why-scaled-short why-no-critic why-car)
.PHONY: paper $(PAPER_TABLES)

paper: $(PAPER_TABLES)

$(PAPER_TABLES): paper-%: $(VENV)/installed-dev
	$(COMPARE) --algo trpo --conf-file zoo_configs.trpo_paper_surprisal $(paper.$*) --out runs/paper/$*
	cp runs/paper/$*/runs.csv benchmarks/results/paper/$*.csv
