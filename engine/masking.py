"""Keeps the values that Airflow would mask out of dagwhen. They are replaced as they are read, so none can be shown."""

import json
import re
from collections.abc import Iterable

MASKED = "<masked>"
"""Stands for a secret. The interpreter takes it for an unknown value."""

# Airflow masks a Variable whose name contains one of these.
_SENSITIVE_WORDS = (
    *("access_key", "api_key", "apikey", "auth_header", "authorization", "bearer", "connection_string", "dsn"),
    *("keyfile_dict", "passphrase", "passwd", "password", "private_key", "proxies", "proxy", "secret"),
    *("service_account", "service_key", "token", "webhook_url"),
)
# Connections, and the settings that Airflow hides when it shows its configuration.
_SENSITIVE_SETTING = re.compile(
    r"airflow_conn_|airflow__.*(_conn|_key|_kwargs|_args|_auth|broker_url|result_backend|_headers)"
)
_URL_WITH_PASSWORD = re.compile(r"://[^/\s:@]{0,999}:[^/\s@]{1,999}@")


def is_sensitive(name: str, more_words: Iterable[str] = ()) -> bool:
    """`more_words` are the deployment's [core] sensitive_var_conn_names."""
    name = re.sub(r"\W+", "_", name.strip().lower())
    return any(word in name for word in (*_SENSITIVE_WORDS, *more_words)) or bool(_SENSITIVE_SETTING.match(name))


def masked(name: str, text: str, more_words: Iterable[str] = ()) -> str:
    """The value of a Variable or an environment variable, less its secrets. JSON keeps its other entries."""
    if is_sensitive(name, more_words):
        return MASKED
    try:
        data = json.loads(text) if text.lstrip().startswith(("{", "[")) else text
        cleaned = _without_secrets(data, tuple(more_words))
    except ValueError:
        data, cleaned = text, _without_secrets(text, ())
    except RecursionError:
        return MASKED
    return text if cleaned == data else cleaned if isinstance(cleaned, str) else json.dumps(cleaned)


def _without_secrets(data: object, more_words: tuple[str, ...]) -> object:
    if isinstance(data, dict):
        return {
            key: MASKED if is_sensitive(key, more_words) else _without_secrets(each, more_words)
            for key, each in data.items()
        }
    if isinstance(data, list):
        return [_without_secrets(each, more_words) for each in data]
    return MASKED if isinstance(data, str) and (MASKED in data or _URL_WITH_PASSWORD.search(data)) else data
