"""The real clients of two providers, on loopback."""

from contextlib import contextmanager

from kit import serving
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI


@contextmanager
def openai(*replies):
    """A reply is a text, a tool's name with the text of its arguments, or an HTTP status."""

    def body(number, reply):
        message = {"role": "assistant", "content": reply}
        if isinstance(reply, tuple):
            call = {"id": f"call_{number}", "type": "function", "function": {"name": reply[0], "arguments": reply[1]}}
            message |= {"content": None, "tool_calls": [call]}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return {"id": f"chat-{number}", "object": "chat.completion", "model": "mock", "choices": [choice]}

    with serving([reply if isinstance(reply, int) else body(n, reply) for n, reply in enumerate(replies)]) as url:
        yield ChatOpenAI(model="mock", base_url=url, api_key="none", max_retries=0)


@contextmanager
def anthropic(*replies):
    """A reply is a text, or a tool's name with its arguments."""

    def body(number, reply):
        block = {"type": "text", "text": reply}
        if isinstance(reply, tuple):
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": reply[0], "input": reply[1]}
        usage = {"input_tokens": 1, "output_tokens": 1}
        return {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": [block], "usage": usage}

    with serving([body(number, reply) for number, reply in enumerate(replies)]) as url:
        yield ChatAnthropic(model="mock", base_url=url, api_key="none", max_retries=0)
