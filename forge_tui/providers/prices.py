"""What a request cost, from the table that ships with genai-prices."""

import genai_prices

from forge_tui.journal.events import Usage


def request_cost(provider: str, model: str, usage: Usage) -> float | None:
    """In USD, or None for a model that is not in the table. Rates depend on size, so price each request alone."""
    tokens = genai_prices.Usage(
        input_tokens=usage.total - usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
        output_tokens=usage.output,
    )
    try:
        return float(genai_prices.calc_price(tokens, model, provider_id=provider).total_price)
    except LookupError:
        return None
