"""The model of P(s'|s, a): its formula, its units and its fit."""
