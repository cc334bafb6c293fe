"""Your own loop on OpenAI's SDK. For Chat Completions, the format is "openai".

python examples/loop_openai.py "What is the first heading of https://example.com?"
"""

import asyncio
import sys

from openai import AsyncOpenAI

from webhand import Toolbox


async def main(task: str) -> str:
    async with AsyncOpenAI() as client, Toolbox() as box:
        fixed = {"model": "gpt-5.4", "instructions": box.instructions, "tools": box.definitions("openai-responses")}
        items = [{"role": "user", "content": task}]
        for _ in range(50):
            reply = await client.responses.create(**fixed, input=items)
            if not (calls := [item for item in reply.output if item.type == "function_call"]):
                return reply.output_text
            results = [(await box.call(call.name, call.arguments), call.call_id) for call in calls]
            items += [*reply.output, *box.messages(results, "openai-responses")]
    sys.exit("No answer after 50 steps.")


print(asyncio.run(main(sys.argv[1])))
