"""Holds Errand's requests to the official SDKs' types, and has their clients call the scripted server.

    python3 -m venv target/sdks && target/sdks/bin/pip install openai anthropic google-genai
    ERRAND_TEST_PYTHON=$PWD/target/sdks/bin/python cargo test -p errand-model -- --ignored

The test starts the server on loopback, records the requests, and passes both here in a JSON file.
"""

import collections.abc
import json
import sys
import types
import typing
import warnings
from typing import Any

import anthropic
import openai
import typing_extensions as te
from anthropic.types.message_create_params import MessageCreateParams
from google import genai
from google.genai import errors as genai_errors
from openai.types.chat.completion_create_params import CompletionCreateParams
from openai.types.responses.response_create_params import ResponseCreateParams

KEY = "sk-test"
SEQUENCES = (list, collections.abc.Iterable, collections.abc.Sequence)

Body = dict[str, Any]


def fits(value: Any, hint: Any) -> bool:
    """Whether JSON fits one of the SDKs' TypedDicts. An unknown key does not."""
    origin, args = te.get_origin(hint), te.get_args(hint)
    if isinstance(hint, te.TypeAliasType):
        return fits(value, hint.__value__)
    if origin in (te.Required, te.NotRequired, te.Annotated):
        return fits(value, args[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, arg) for arg in args)
    if origin in (typing.Literal, te.Literal):
        return value in args
    if origin in SEQUENCES:
        return isinstance(value, list) and all(fits(item, args[0]) for item in value)
    if origin is dict:
        return isinstance(value, dict)
    if te.is_typeddict(hint):
        fields = te.get_type_hints(hint, include_extras=True)
        origins: dict[str, object] = {name: te.get_origin(field) for name, field in fields.items()}
        required = {name for name in fields if origins[name] is te.Required}
        if not isinstance(value, dict) or not required <= value.keys():
            return False
        more = getattr(hint, "__extra_items__", te.NoExtraItems) not in (te.NoExtraItems, None)
        return all(fits(item, fields[name]) if name in fields else more for name, item in value.items())
    return isinstance(hint, type) and isinstance(value, (int, float) if hint is float else hint)


def fits_chat(body: Body) -> bool:
    # Compatible servers add this field to their answers and want it back; OpenAI never sends it.
    turns = [{k: v for k, v in turn.items() if k != "reasoning_content"} for turn in body["messages"]]
    return fits({**body, "messages": turns}, CompletionCreateParams)


def fits_gemini(body: Body) -> bool:
    models = {
        "systemInstruction": genai.types.Content,
        "contents": genai.types.Content,
        "tools": genai.types.Tool,
        "generationConfig": genai.types.GenerationConfig,
    }
    with warnings.catch_warnings(action="error"):  # An unknown enum value is only a warning.
        for name, value in body.items():
            if name not in models:
                return False
            for item in value if isinstance(value, list) else [value]:
                models[name].model_validate_json(json.dumps(item))
    return True


# Each of these gives a client's model names, and a function from a cue to what the client read:
# the text, the ending, the first tool call's arguments, and the tokens in, out, cached and reasoned.
Reading = tuple[str | None, str, list[object], tuple[int, int, int, int]]
Ask = collections.abc.Callable[[str], Reading]
Client = tuple[list[str], Ask]


def chat(url: str, streams: bool) -> Client:
    client = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0, _strict_response_validation=True)

    def ask(cue: str) -> Reading:
        asked: Body = {"model": "mock", "messages": [{"role": "user", "content": cue}]}
        if streams:
            with client.chat.completions.stream(**asked, stream_options={"include_usage": True}) as stream:
                reply = stream.until_done().current_completion_snapshot
        else:
            reply = client.chat.completions.create(**asked)
        choice, usage = reply.choices[0], reply.usage
        calls = [json.loads(call.function.arguments) for call in choice.message.tool_calls or []]
        details = usage.prompt_tokens_details.cached_tokens, usage.completion_tokens_details.reasoning_tokens
        ending = "refusal" if choice.message.refusal else choice.finish_reason
        return choice.message.content, ending, calls, (usage.prompt_tokens, usage.completion_tokens, *details)

    return [model.id for model in client.models.list()], ask


def responses(url: str, streams: bool) -> Client:
    client = openai.OpenAI(base_url=url, api_key=KEY, max_retries=0, _strict_response_validation=True)

    def ask(cue: str) -> Reading:
        asked: Body = {"model": "mock", "input": [{"role": "user", "content": cue}]}
        if streams:
            with client.responses.stream(**asked) as stream:
                reply = list(stream)[-1].response
        else:
            reply = client.responses.create(**asked)
        last, usage = reply.output[-1], reply.usage
        calls = [json.loads(item.arguments) for item in reply.output if item.type == "function_call"]
        details = usage.input_tokens_details.cached_tokens, usage.output_tokens_details.reasoning_tokens
        ending = "refusal" if last.type == "message" and last.content[0].type == "refusal" else reply.status
        return reply.output_text, ending, calls, (usage.input_tokens, usage.output_tokens, *details)

    return [model.id for model in client.models.list()], ask


def messages(url: str, streams: bool) -> Client:
    client = anthropic.Anthropic(base_url=url, api_key=KEY, max_retries=0, _strict_response_validation=True)

    def ask(cue: str) -> Reading:
        asked: Body = {"model": "mock", "max_tokens": 99, "messages": [{"role": "user", "content": cue}]}
        if streams:
            with client.messages.stream(**asked) as stream:
                reply = stream.get_final_message()
        else:
            reply = client.messages.create(**asked)
        usage, cached = reply.usage, reply.usage.cache_read_input_tokens
        text = "".join(block.text for block in reply.content if block.type == "text")
        calls = [block.input for block in reply.content if block.type == "tool_use"]
        total = usage.input_tokens + usage.cache_creation_input_tokens + cached
        tokens = total, usage.output_tokens, cached, usage.output_tokens_details.thinking_tokens
        return text, reply.stop_reason, calls, tokens

    return [model.id for model in client.models.list()], ask


def gemini(url: str, streams: bool) -> Client:
    options = {"base_url": url, "retry_options": {"attempts": 1}}
    client = genai.Client(vertexai=False, api_key=KEY, http_options=options)

    def ask(cue: str) -> Reading:
        if streams:
            chunks = list(client.models.generate_content_stream(model="mock", contents=cue))
        else:
            chunks = [client.models.generate_content(model="mock", contents=cue)]
        reply, calls = chunks[-1], [call.args for chunk in chunks for call in chunk.function_calls or []]
        usage = reply.usage_metadata
        output = usage.candidates_token_count + usage.thoughts_token_count
        tokens = (
            usage.prompt_token_count,
            output,
            usage.cached_content_token_count,
            usage.thoughts_token_count,
        )
        text = None if calls else "".join(chunk.text or "" for chunk in chunks)
        return text, reply.candidates[0].finish_reason.value, calls, tokens

    return [model.name.removeprefix("models/") for model in client.models.list()], ask


FAILURES = ["rate_limited", "overloaded", "bad_key", "out_of_money", "unknown_model", "server_error"]
# The check of a request, the client, the endings of a cut answer and a refusal, and each failure's status.
PROVIDERS = {
    "openai-compatible": (fits_chat, chat, ("length", "refusal"), [429, 503, 401, 429, 404, 500]),
    "openai": (
        lambda body: fits(body, ResponseCreateParams),
        responses,
        ("incomplete", "refusal"),
        [429, 503, 401, 429, 404, 500],
    ),
    "anthropic": (
        lambda body: fits(body, MessageCreateParams),
        messages,
        ("max_tokens", "refusal"),
        [429, 529, 401, 429, 404, 500],
    ),
    "gemini": (fits_gemini, gemini, ("MAX_TOKENS", "SAFETY"), [429, 503, 400, 429, 404, 500]),
}


def failure_status(ask: Ask, cue: str) -> int | None:
    try:
        ask(cue)
    except (openai.APIStatusError, anthropic.APIStatusError) as error:
        return error.status_code if error.type else None
    except genai_errors.APIError as error:
        return error.code if error.status else None
    return None


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as file:
        job = json.load(file)
    for name, (is_valid, connect, endings, statuses) in PROVIDERS.items():
        bodies = job[name]["bodies"]
        for body in bodies:
            assert is_valid(body), (name, body)
            assert not is_valid({**body, "unheard_of": 1}), "the check accepts anything"
        for streams in (False, True):
            models, ask = connect(job[name]["base_url"], streams)
            assert models == ["mock", "mock-large"], name
            text, _, _, tokens = ask("text")
            assert (text, tokens) == ("hello there", (1000, 50, 800, 30)), name
            assert ask("tools")[2] == [{"order": "A"}], name
            assert (ask("cut_short")[1], ask("refusal")[1]) == endings, name
            assert [failure_status(ask, cue) for cue in FAILURES] == statuses, name
        print(f"{name}: {len(bodies)} requests fit the SDK's types; its client read every reply and error")


if __name__ == "__main__":
    main()
