"""Games as their moderator would note them: reading, refereeing and writing records."""
