"""Why a scheduled job ran twice, late or not at all."""

__version__ = "0.3.0"
