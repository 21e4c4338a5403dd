"""From a game to words and back: narration, prompts, reading replies, and hearing speeches."""
