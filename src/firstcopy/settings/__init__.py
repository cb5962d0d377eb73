"""Every setting, declared once. Flags, variables and configuration keys are derived from these."""
