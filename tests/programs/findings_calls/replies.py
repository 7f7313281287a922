"""Replies that did not parse, and their twins that did, at once or when asked again."""

import json
from contextlib import suppress

from kit import ASK, Scripted, calls, expect, healthy, line_of, model, weather
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain.agents.structured_output import ProviderStrategy, StructuredOutputValidationError, ToolStrategy
from langchain_core.exceptions import OutputParserException
from langchain_core.output_parsers import JsonOutputParser, PydanticOutputParser, StrOutputParser
from langgraph.graph import END, START, MessagesState, StateGraph
from providers import anthropic, openai
from pydantic import BaseModel, ValidationError

KIND = "unparsed-reply"
GOOD, BAD = '{"degrees": 4}', '{"degrees": "cold"}'


class Forecast(BaseModel):
    degrees: int


def run(work, *caught):
    def extract(state):
        with suppress(*caught):
            work()

    line_of(extract).invoke(ASK)


@expect((KIND, "node `extract`", "as `Forecast`", "degrees: Input should be", "'cold'"), also_without_lines=True)
def with_the_raw_reply():
    with anthropic(("Forecast", {"degrees": "cold"})) as llm:
        run(lambda: llm.with_structured_output(Forecast, method="function_calling", include_raw=True).invoke("Oslo?"))


@healthy
def parsed_with_the_raw_reply():
    with anthropic(("Forecast", {"degrees": 4})) as llm:
        run(lambda: llm.with_structured_output(Forecast, method="function_calling", include_raw=True).invoke("Oslo?"))


@expect((KIND, "gave `None`", "'It is cold.'"), also_without_lines=True)
def prose_in_place_of_a_call():
    run(lambda: model("It is cold.").with_structured_output(Forecast).invoke("Oslo?"))


@expect((KIND, "gave `None`"))
def prose_from_a_fake_that_binds_nothing():
    class Unbound(Scripted):
        def bind_tools(self, tools, **kwargs):
            return self

    run(lambda: Unbound(replies=["It is cold."]).with_structured_output(Forecast).invoke("Oslo?"))


@expect((KIND, "gave `None`"))
def prose_in_a_stream():
    run(lambda: list(model("It is cold.").with_structured_output(Forecast).stream("Oslo?")))


@expect((KIND, "`ChatOpenAI`", "as `Forecast`", "ValidationError", "'cold'"))
def refused_by_the_sdk():
    with openai(BAD) as llm:
        run(lambda: llm.with_structured_output(Forecast).invoke("Oslo?"), ValidationError)


@healthy
def accepted_by_the_sdk_when_asked_again():
    with openai(BAD, GOOD) as llm:
        run(lambda: llm.with_structured_output(Forecast).with_retry(wait_exponential_jitter=False).invoke("Oslo?"))


@expect((KIND, "as `Forecast`", "a call of `Forecast`", '"4"5'))
def with_broken_arguments():
    with openai(("Forecast", '{"degrees": "4"5"}')) as llm:
        run(lambda: llm.with_structured_output(Forecast, method="function_calling", include_raw=True).invoke("Oslo?"))


@expect((KIND, "OutputParserException", "Sure! It is 4."), also_without_lines=True)
def by_an_output_parser():
    run(lambda: (model("Sure! It is 4.") | JsonOutputParser()).invoke("Oslo?"), OutputParserException)


@expect((KIND, "OutputParserException", "cold"))
def by_a_parser_that_is_called_directly():
    parser = PydanticOutputParser(pydantic_object=Forecast)
    run(lambda: parser.parse((model(BAD) | StrOutputParser()).invoke("Oslo?")), OutputParserException)


@expect((KIND, "gave `None`", "Sure!"))
def by_an_output_parser_in_a_stream():
    run(lambda: list((model("Sure!") | JsonOutputParser()).stream("Oslo?")))


@expect((KIND, "JSONDecodeError", "Sure!"))
def by_the_node_itself_in_json_mode():
    with openai("Sure!") as llm:
        run(lambda: json.loads(llm.invoke("Oslo?", response_format={"type": "json_object"}).content), ValueError)


IN_JSON = "Give the forecast for Oslo in JSON."
FENCED = f"```json\n{GOOD}\n```"


@expect((KIND, "JSONDecodeError", "```json"))
def by_the_node_itself_after_asking_in_the_prompt():
    run(lambda: json.loads(model(FENCED).invoke(IN_JSON).content), ValueError)


@expect((KIND, "ValidationError", "degrees"))
def by_the_node_itself_with_pydantic():
    run(lambda: Forecast.model_validate_json(model(BAD).invoke(IN_JSON).content), ValueError)


@healthy
def by_the_node_itself_at_the_second_attempt():
    def parse():
        text = model(FENCED).invoke(IN_JSON).content
        try:
            json.loads(text)
        except ValueError:
            json.loads(text.strip("`json"))

    run(parse)


@healthy
def json_that_was_not_asked_for():
    run(lambda: json.loads(model("It is cold.").invoke("Oslo?").content), ValueError)


@healthy
def json_from_elsewhere():
    run(lambda: (model(GOOD).invoke(IN_JSON), json.loads("stale cache")), ValueError)


@expect((KIND, "It is cold."))
def for_one_of_several_items():
    chain = model(GOOD, "It is cold.", GOOD) | JsonOutputParser()
    run(lambda: chain.batch(["Rome?", "Oslo?", "Bern?"], {"max_concurrency": 1}, return_exceptions=True))


@healthy
def asked_again_with_the_error():
    chain = model(calls("Forecast", {}), calls("Forecast", {"degrees": 4})).with_structured_output(Forecast)

    def insist():
        try:
            chain.invoke("Oslo?")
        except ValidationError as error:
            chain.invoke(f"Oslo? Your last answer was wrong: {error}")

    run(insist)


@healthy
def asked_again_in_other_words():
    chain = model("Cold.", calls("Forecast", {"degrees": 4})).with_structured_output(Forecast, include_raw=True)

    def insist():
        for question in ("Oslo?", "Fill in the form for Norway's capital."):
            if chain.invoke(question)["parsed"]:
                break

    run(insist)


@healthy
def asked_again_by_way_of_the_graph():
    chain, found = model("Cold.", calls("Forecast", {"degrees": 4})).with_structured_output(Forecast), []

    def extract(state):
        found.append(chain.invoke(f"Attempt {len(found)}: Oslo?"))

    builder = StateGraph(MessagesState).add_node(extract).add_edge(START, "extract")
    builder.add_conditional_edges("extract", lambda state: END if found[-1] else "extract").compile().invoke(ASK)


@healthy
def repaired_by_another_model():
    def repair():
        reply = model("degrees = 4").invoke("Oslo?")
        try:
            JsonOutputParser().invoke(reply)
        except OutputParserException:
            (model(GOOD) | JsonOutputParser()).invoke(f"Make JSON of this: {reply.content}")

    run(repair)


@healthy
def corrected_under_the_tool_strategy():
    llm = model(calls("Forecast", {"degrees": "cold"}), calls("Forecast", {"degrees": 4}))
    assert create_agent(llm, response_format=ToolStrategy(Forecast)).invoke(ASK)["structured_response"]


@expect((KIND, "node `model`", "no `structured_response`", "valid integer"))
def never_corrected_under_the_tool_strategy():
    llm, limit = model(calls("Forecast", {"degrees": "cold"})), ModelCallLimitMiddleware(run_limit=1)
    create_agent(llm, response_format=ToolStrategy(Forecast), middleware=[limit]).invoke(ASK)


@expect((KIND, "no `structured_response`", "'It is cold.'"))
def prose_under_the_tool_strategy():
    create_agent(model("It is cold."), [weather], response_format=ToolStrategy(Forecast)).invoke(ASK)


@expect((KIND, "node `model`", "StructuredOutputValidationError"), ("crash", "StructuredOutputValidationError"))
def under_the_provider_strategy():
    with suppress(StructuredOutputValidationError):
        create_agent(model(BAD), response_format=ProviderStrategy(Forecast)).invoke(ASK)


@healthy
def parsed_under_the_provider_strategy():
    with openai(GOOD) as llm:
        assert create_agent(llm, response_format=ProviderStrategy(Forecast)).invoke(ASK)["structured_response"]


@expect(("swallowed-error", "TimeoutError"))
def not_if_the_model_failed():
    run(lambda: list((model(TimeoutError()) | JsonOutputParser()).stream("Oslo?")), TimeoutError)
