# The runs behind docs/results.md. `make results` trains them all, and `make results-swingup` one table.

CAR_ID := surprise/SparseMountainCar-v0
SWINGUP_ID := surprise/SparseCartpoleSwingup-v0
CHEETAH_ID := surprise/SparseHalfCheetah-v0
OTHERS := surprisal learning_progress rnd icm disagreement
HELD_OUT := --algo ppo --conf-file benchmarks/held_out.py

results.car := --algo trpo --env $(CAR_ID) --bonus none auto $(OTHERS)
results.swingup := --algo trpo --env $(SWINGUP_ID) --bonus none auto $(OTHERS)
results.cheetah := --algo trpo --env $(CHEETAH_ID) --bonus none auto $(OTHERS)
results.swimmer := --algo trpo --env surprise/SparseSwimmer-v0
results.gather := --algo trpo --env surprise/SwimmerGather-v0 --seeds 3
results.ppo := --algo ppo --env $(SWINGUP_ID) $(CHEETAH_ID)
results.noisy-tv := --algo trpo --env surprise/NoisyTV-v0 --bonus none auto surprisal learning_progress

RESULT_TABLES := $(addprefix results-,car swingup cheetah swimmer gather ppo noisy-tv)
.PHONY: results results-peers $(RESULT_TABLES)

results: $(RESULT_TABLES) results-peers

$(RESULT_TABLES): results-%: .venv/installed-dev
	$(COMPARE) $(results.$*) --out runs/results/$*
	cp runs/results/$*/runs.csv docs/results/$*.csv

results-peers: .peer/installed
	PYTHONPATH=.peer:benchmarks $(BIN)/python benchmarks/peers.py
