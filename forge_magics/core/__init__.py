"""Messages, calls, notes, events and request settings: what every layer speaks in."""
