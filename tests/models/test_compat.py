"""A release of pydantic-ai that renames a private name gives an error, and never a silent loss of safety checks."""

import pytest
from pydantic_ai.computer_use import ComputerCallPart
from pydantic_ai.models import infer_model
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.models.wrapper import WrapperModel

from webhand.errors import UnsupportedVersionError
from webhand.models.compat import acknowledging_safety_checks, pending_safety_checks, reserved_tool_names


def test_a_renamed_method_for_building_requests_is_reported(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    model = WrapperModel(infer_model("openai:gpt-5.4"))
    monkeypatch.delattr(OpenAIResponsesModel, "_map_messages")
    with pytest.raises(UnsupportedVersionError, match="cannot acknowledge OpenAI's safety checks"):
        acknowledging_safety_checks(model)


def test_safety_checks_kept_under_another_key_are_reported():
    details = {"renamed": {"pending_safety_checks": [{"id": "1"}]}}
    call = ComputerCallPart("computer", {"actions": []}, provider_name="openai", provider_details=details)
    with pytest.raises(UnsupportedVersionError, match="cannot read OpenAI's safety checks"):
        pending_safety_checks(call)


def test_a_renamed_list_of_geminis_functions_is_reported(monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", "unused")
    model = infer_model("google:gemini-3.8-flash")
    monkeypatch.delattr("pydantic_ai.models._google_computer.COMPUTER_FUNCTIONS")
    with pytest.raises(UnsupportedVersionError, match="Gemini reserves"):
        reserved_tool_names(model)
