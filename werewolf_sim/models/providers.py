"""The providers that a model's name may start with, as in `openrouter/openai/gpt-oss-120b`."""

from typing import NamedTuple


class Provider(NamedTuple):
    """Its key is in the variable `NAME_API_KEY`, and `NAME_BASE_URL` replaces its address."""

    name: str
    url: str


OPENAI = Provider("OPENAI", "https://api.openai.com/v1")
ANTHROPIC = Provider("ANTHROPIC", "https://api.anthropic.com")
OPENROUTER = Provider("OPENROUTER", "https://openrouter.ai/api/v1")
_GEMINI = "https://generativelanguage.googleapis.com/v1beta/openai"

PROVIDERS = {
    "openai": OPENAI,
    "anthropic": ANTHROPIC,
    "ollama": Provider("OLLAMA", "http://127.0.0.1:11434/v1"),
    "vllm": Provider("VLLM", "http://127.0.0.1:8000/v1"),
    "openrouter": OPENROUTER,
    "deepseek": Provider("DEEPSEEK", "https://api.deepseek.com/v1"),
    "gemini": Provider("GEMINI", _GEMINI),
    "google": Provider("GOOGLE", _GEMINI),
    "dashscope": Provider("DASHSCOPE", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1"),
    "moonshot": Provider("MOONSHOT", "https://api.moonshot.ai/v1"),
    "mistral": Provider("MISTRAL", "https://api.mistral.ai/v1"),
    "groq": Provider("GROQ", "https://api.groq.com/openai/v1"),
    "together": Provider("TOGETHER", "https://api.together.xyz/v1"),
    "fireworks": Provider("FIREWORKS", "https://api.fireworks.ai/inference/v1"),
    **dict.fromkeys(("xai", "grok"), Provider("XAI", "https://api.x.ai/v1")),
}
