# The runs behind docs/paper.md. `make paper` trains them all, and `make paper-car` one table.

COMPARE ?= $(BIN)/surprise-wrappers compare
ALL_BONUSES := --bonus none surprisal learning_progress prediction_error random
SWINGUP := --env surprise/SparseCartpoleSwingup-v0 --steps 2000000

paper.car := --env surprise/SparseMountainCar-v0 --steps 500000 $(ALL_BONUSES)
paper.swingup := $(SWINGUP) $(ALL_BONUSES) --option lag 1 10
paper.cheetah := --env surprise/SparseHalfCheetah-v0 --steps 1000000 $(ALL_BONUSES)
paper.swimmer := --env surprise/SparseSwimmer-v0 --steps 1000000 $(ALL_BONUSES)
paper.freeway := --env surprise/FreewayRam-v0 --steps 3000000 --bonus none surprisal \
	--hyperparams n_steps:1000 --option train_freq 10000
paper.short := --env surprise/SwimmerGather-v0 surprise/PongRam-v0 surprise/BankHeistRam-v0 surprise/VentureRam-v0 \
	--steps 100000 --bonus surprisal --seeds 1 --hyperparams n_steps:1000 --option train_freq 10000

# Each of these undoes one or both of our departures from the paper's agent.
WHY := $(SWINGUP) --bonus surprisal --hyperparams
RAW_REWARD := normalize:False
LONG_HORIZON := gamma:0.995 gae_lambda:0.95
paper.why-literal := $(WHY) $(RAW_REWARD) $(LONG_HORIZON)
paper.why-scale := $(WHY) $(RAW_REWARD)
paper.why-horizon := $(WHY) $(LONG_HORIZON)
# A critic with no hidden units that is never fitted outputs 0, as the authors' does until reward is found.
paper.why-no-critic := $(WHY) $(RAW_REWARD) $(LONG_HORIZON) n_critic_updates:0 \
	policy_kwargs:"{'net_arch': {'pi': [32], 'vf': [0]}, 'ortho_init': False}"

PAPER_TABLES := $(addprefix paper-,car swingup cheetah swimmer freeway short \
	why-literal why-scale why-horizon why-no-critic)
.PHONY: paper $(PAPER_TABLES)

paper: $(PAPER_TABLES)

$(PAPER_TABLES): paper-%: .venv/installed-dev
	$(COMPARE) --algo trpo --conf-file zoo_configs.trpo_paper_surprisal $(paper.$*) --out runs/paper/$*
	cp runs/paper/$*/runs.csv docs/results/paper/$*.csv
