"""Find the cue phrases in raw text, and mark them up for a speech synthesizer."""
