"""Tasks on which no default may be tuned. They show whether what works on the suite carries over."""
