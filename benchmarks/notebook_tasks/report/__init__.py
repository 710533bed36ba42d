"""The held-out half. Do not read it while tuning prompts or code."""
