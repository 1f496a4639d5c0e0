"""Networks, their fits, and the transitions that they are fitted to."""
