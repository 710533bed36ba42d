"""The same prompts in several modes or on several servers."""
