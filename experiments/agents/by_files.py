"""A backend that passes prompts and replies as files, for a model that has no API.

    [agents.NAME]
    type = "llm"
    model = "its name"
    backend = "by_files.py:ByFiles"
    extra_body = { folder = "mailbox" }
    timeout = 86400

Whoever answers `X.prompt` writes `X.reply`. He must not see the prompts of two seats of one game.
"""

import asyncio
from pathlib import Path
from uuid import uuid4

from werewolf_sim.plugins import Backend


class ByFiles(Backend):
    name = "by-files"

    async def generate(self, messages, schema, max_tokens):
        text = "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in messages)
        prompt = Path(self.extra_body["folder"], f"{uuid4().hex[:8]}.prompt")
        prompt.parent.mkdir(exist_ok=True)
        prompt.write_text(text, "utf-8")
        reply = prompt.with_suffix(".reply")
        while not (reply.exists() and reply.stat().st_size):
            await asyncio.sleep(0.5)
        return reply.read_text("utf-8")
