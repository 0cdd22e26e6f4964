"""The flags that say how a manual trigger is made."""

import click

from dagwhen.engine.answers.manual import Route

via = click.option(
    "--via",
    type=click.Choice([route.value for route in Route], case_sensitive=False),
    default=Route.API.value,
    help="REST and the web form (the default), or `airflow dags trigger`.",
)
logical_date = click.option("--logical-date", metavar="T|none", help="Default: the instant for api, and none for cli.")
