"""Any step of any supported space becomes a checked batch of flat rows."""
