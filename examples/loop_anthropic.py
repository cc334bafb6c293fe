"""Your own loop on Anthropic's SDK.

python examples/loop_anthropic.py "What is the first heading of https://example.com?"
"""

import asyncio
import sys

from anthropic import AsyncAnthropic

from webhand import Toolbox


async def main(task: str) -> str:
    async with AsyncAnthropic() as client, Toolbox() as box:
        fixed = {"model": "claude-sonnet-5-6", "system": box.instructions, "tools": box.definitions("anthropic")}
        messages = [{"role": "user", "content": task}]
        for _ in range(50):
            reply = await client.messages.create(**fixed, messages=messages, max_tokens=4096)
            if not (calls := [block for block in reply.content if block.type == "tool_use"]):
                return "".join(block.text for block in reply.content if block.type == "text")
            results = [(await box.call(call.name, call.input), call.id) for call in calls]
            messages += [{"role": "assistant", "content": reply.content}, *box.messages(results, "anthropic")]
    sys.exit("No answer after 50 steps.")


print(asyncio.run(main(sys.argv[1])))
