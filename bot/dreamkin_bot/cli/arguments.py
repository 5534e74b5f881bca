"""Declares every command and its options. Each imports its work only when it runs, so `--help` is quick."""

from pathlib import Path
from typing import Annotated

import typer

from dreamkin_bot.cli.subcommands import character_app, key_app, shelf_app
from dreamkin_bot.config.cli_choices import DateOrder, ProcessRole

app = typer.Typer(
    help="An AI companion for Discord and Telegram that remembers, dreams and keeps secrets.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

User = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A person's DMs, or with --group one member: a name, or discord:ID."),
]
Group = Annotated[str | None, typer.Option(metavar="NAME", help="A group: a name, or telegram:ID.")]
Story = Annotated[str | None, typer.Option(metavar="NAME", help="One of their stories.")]
app.add_typer(character_app, name="character")
app.add_typer(shelf_app, name="shelf")
app.add_typer(key_app, name="key")


@app.command()
def chat(
    user: User = None,
    group: Group = None,
    character: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Who is present. Repeat it for several.")
    ] = None,
    story: Story = None,
) -> None:
    """Talk in the terminal.

    With piped input, each line is one message or chat command, answered before the next is read.
    """
    from dreamkin_bot.cli.talk import chat

    chat(user, group, character or [], story)


@app.command()
def setup() -> None:
    """Write a config by asking, and test each answer."""
    from dreamkin_bot.cli.setup import setup

    setup()


@app.command()
def doctor() -> None:
    """Check the model, tokens, permissions and storage."""
    from dreamkin_bot.cli.doctor import doctor

    doctor()


@app.command()
def dream(
    yes: Annotated[bool, typer.Option("--yes", help="Dream a long history too, without asking.")] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Dream all history again, after showing the cost.")
    ] = False,
) -> None:
    """Close open scenes and dream now."""
    from dreamkin_bot.cli.maintenance import dream

    dream(confirmed=yes, again=again)


@app.command()
def log(user: User = None, group: Group = None, story: Story = None) -> None:
    """Print the log as JSON Lines."""
    from dreamkin_bot.cli.history import print_log

    print_log(user, group, story)


@app.command()
def recall(
    character: Annotated[str, typer.Option(metavar="NAME", help="Whose mind to search.")],
    user: User = None,
    group: Group = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="Results for each query.")] = 10,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each query.")] = False,
    story: Story = None,
) -> None:
    """Search as a mind would, one query for each line of input."""
    from dreamkin_bot.cli.maintenance import recall_lines

    recall_lines(user, group, story, character, limit, as_json=as_json)


@app.command()
def reindex() -> None:
    """Embed every mind now, as after changing the embedder."""
    from dreamkin_bot.cli.maintenance import reindex

    reindex()


@app.command()
def forget(
    user: User = None,
    group: Group = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking.")] = False,
    story: Story = None,
) -> None:
    """Erase a conversation, and all that was made from it."""
    from dreamkin_bot.cli.history import forget

    forget(user, group, story, confirmed=yes)


@app.command()
def usage(user: User = None, group: Group = None) -> None:
    """Show what model calls have cost."""
    from dreamkin_bot.cli.maintenance import usage

    usage(user, group)


@app.command()
def run(
    role: Annotated[
        list[ProcessRole] | None,
        typer.Option(
            "--role",
            metavar="ROLE",
            case_sensitive=False,
            help="Be only the gateway, a worker or the scheduler. Repeat it for several. The default is all.",
        ),
    ] = None,
    studio: Annotated[
        bool, typer.Option("--studio", help="Serve the studio too, and the diary if it is on.")
    ] = False,
    api: Annotated[bool, typer.Option("--api", help="Serve the API too.")] = False,
) -> None:
    """Start the configured platforms, the schedule and the workers."""
    from dreamkin_bot.cli.run import run

    run(role or list(ProcessRole), studio=studio, api=api)


@app.command()
def api() -> None:
    """Serve the OpenAI chat API, so that other apps can talk with the characters. Each needs a key."""
    from dreamkin_bot.cli.session import run_service
    from dreamkin_bot.web.api.application import serve_api

    run_service(serve_api)


@app.command()
def studio() -> None:
    """See a mind, shape it, and choose what to publish, in a browser.

    It prints a link that lets you in. With diary.enabled, the public diary is served too, on its own port.
    """
    from dreamkin_bot.cli.session import run_service
    from dreamkin_bot.web.studio.application import serve_studio

    run_service(serve_studio)


@app.command()
def diary(
    folder: Annotated[
        Path | None,
        typer.Option(
            metavar="PATH",
            exists=True,
            file_okay=False,
            help="Where diary.db is. The default is diary/ in the data folder.",
        ),
    ] = None,
) -> None:
    """Serve the public diary alone. It needs neither the private database nor its key."""
    from dreamkin_bot.web.diary.site import serve_diary

    serve_diary(folder)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, a folder or a zip.")],
    character: Annotated[
        list[str], typer.Option(metavar="NAME", help="Who witnessed it. Repeat it for several.")
    ],
    user: User = None,
    group: Group = None,
    alias: Annotated[
        list[str] | None,
        typer.Option("--as", metavar="THEIRS=OURS", help="Who a speaker is. Repeat it for several."),
    ] = None,
    dates: Annotated[
        DateOrder | None, typer.Option(case_sensitive=False, help="How to read a date such as 01/02/24.")
    ] = None,
    chat: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which chat, of a Telegram or ChatGPT account.")
    ] = None,
    story: Story = None,
) -> None:
    """Add history, with its own dates and no model call.

    It reads Dreamkin, SillyTavern, Telegram, DiscordChatExporter, ChatGPT and WhatsApp files. Speakers are
    matched by name, and an unknown character is created blank. Importing twice adds nothing.
    """
    from dreamkin_bot.cli.history import import_file

    import_file(file, user, group, story, character, alias or [], dates, chat)


@app.command()
def export(
    user: User = None,
    group: Group = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown instead.")] = False,
    to: Annotated[Path | None, typer.Option(metavar="ZIP", help="Write both forms to a new zip.")] = None,
    story: Story = None,
    sillytavern: Annotated[
        bool, typer.Option("--sillytavern", help="Print a story as a SillyTavern chat instead.")
    ] = False,
) -> None:
    """Print messages, memories, lessons and growth as JSON, which import reads."""
    from dreamkin_bot.cli.history import export

    export(user, group, story, to, readable=markdown, as_chat=sillytavern)


@app.command()
def backup(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="A new file, or a folder.")] = None,
) -> None:
    """Copy the database, encrypted, and verify it, even while the bot runs. Restoring takes the key."""
    from dreamkin_bot.cli.database import backup

    backup(file)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What backup wrote.")],
    key_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The backup's key, if it is not this installation's.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Replace what is stored without asking.")] = False,
) -> None:
    """Replace the database with a backup, even while the bot runs. A damaged one is kept aside."""
    from dreamkin_bot.cli.database import restore

    restore(file, key_file, confirmed=yes)


@app.command()
def move(
    url: Annotated[
        str | None,
        typer.Argument(
            metavar="URL", help="postgresql://USER:PASSWORD@HOST/NAME, unless database.url is set."
        ),
    ] = None,
) -> None:
    """Move the database from SQLite to an empty PostgreSQL one, and verify it. Stop the bot first."""
    from dreamkin_bot.cli.database import move

    move(url)
