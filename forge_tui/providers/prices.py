"""What a request cost and how much context a model has, from the table that ships with genai-prices."""

import genai_prices

from forge_tui.journal.events import Usage


def request_cost(provider: str, model: str, usage: Usage) -> float | None:
    """Returns the cost in USD, or None for an unlisted model. Rates depend on size, so price each request alone."""
    tokens = genai_prices.Usage(
        input_tokens=usage.total - usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
        web_searches=usage.web_searches,
    )
    try:
        return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)
    except LookupError:
        return None


def listed_context_window(provider: str | None, model: str) -> int | None:
    """Returns a model's context in tokens, if it is listed. Without a provider, it is the one at the model's maker."""
    try:
        price = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, provider_id=provider)
    except LookupError:
        return None
    return price.model.context_window
