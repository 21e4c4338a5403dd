"""A server that answers every request with a legal move after a fixed delay, and costs little CPU."""

import asyncio
import json
import random
import re
import sys

from provider_cache import ProviderCache, reply_body

WORDS = re.findall(
    r"\w+",
    "the vote claim seer wolf night check trust lied table because yesterday quiet pushed "
    "believe story player good doubt follow badge witch saved early late why never only",
)


def legal_move(request: dict) -> str:
    content = request["messages"][-1]["content"]
    prompt = content if isinstance(content, str) else "".join(block["text"] for block in content)
    rng = random.Random(len(prompt))
    action, rest = re.search(
        r'^- "(\w+)"(.*)$', prompt[prompt.rfind("JSON") :], re.MULTILINE
    ).groups()
    seats = [int(seat) for seat in re.findall(r"\d+", rest)]
    move = {"reasoning": " ".join(rng.choices(WORDS, k=60)), "action": action, "direction": "up"}
    if action in ("speak", "last_words"):
        move["text"] = " ".join(rng.choices(WORDS, k=100))
    elif seats:
        move["target"] = rng.choice(seats)
    elif rng.random() > 0.35:
        move["action"] = "pass"
    return json.dumps(move)


async def serve(delay: float) -> None:
    cache = ProviderCache()

    async def talk(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                request = json.loads(await reader.readexactly(length))
                billed = cache.look_up(request)
                body = json.dumps(reply_body(request, legal_move(request), billed)).encode()
                await asyncio.sleep(delay)
                cache.store(billed)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n")
                writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


asyncio.run(serve(float(sys.argv[1])))
