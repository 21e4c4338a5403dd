"""`check_agent` and `check_plugin`, with which users test their own code."""
