"""A server that answers every request with a legal move after a fixed delay, and costs little CPU."""

import asyncio
import json
import random
import re
import sys

WORDS = re.findall(
    r"\w+",
    "the vote claim seer wolf night check trust lied table because yesterday quiet pushed "
    "believe story player good doubt follow badge witch saved early late why never only",
)


def reply(request: dict) -> dict:
    prompt = request["messages"][-1]["content"]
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
    usage = {
        "prompt_tokens": sum(len(m["content"]) for m in request["messages"]) // 4,
        "completion_tokens": 99,
    }
    return {
        "choices": [{"message": {"content": json.dumps(move)}, "finish_reason": "stop"}],
        "usage": usage,
    }


async def serve(delay: float) -> None:
    async def talk(reader, writer):
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
                body = json.dumps(reply(json.loads(await reader.readexactly(length)))).encode()
                await asyncio.sleep(delay)
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n")
                writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


asyncio.run(serve(float(sys.argv[1])))
