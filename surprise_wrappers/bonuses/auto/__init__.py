"""The default bonus: surprisal, novelty and the frontier, under one weight. docs/how-it-works.md has the formula."""
