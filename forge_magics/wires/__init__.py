"""HTTP transport, and one file per wire protocol."""
