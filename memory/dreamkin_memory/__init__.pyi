# All that the other packages may use. `__init__.py` loads each name when it is first asked for.

from .archive.backup_folder import (
    BackupFolder as BackupFolder,
    CopyKind as CopyKind,
    draft_folder as draft_folder,
    sweep_drafts as sweep_drafts,
)
from .archive.backups import (
    back_up as back_up,
    move_database as move_database,
    replace_database as replace_database,
    restore_backup as restore_backup,
    stage_backup as stage_backup,
    verify_backup as verify_backup,
    verify_database as verify_database,
)
from .archive.branching import branch_story as branch_story
from .archive.export_format import (
    CharacterFile as CharacterFile,
    Export as Export,
    ExportedLine as ExportedLine,
    ExportedMind as ExportedMind,
    ExportedStep as ExportedStep,
)
from .archive.gather import gather_export as gather_export, read_log as read_log
from .archive.imported_lines import imported_at as imported_at, mark_expired as mark_expired, redate as redate
from .archive.restore import restore_minds as restore_minds
from .base.errors import (
    CapReachedError as CapReachedError,
    ContentRefusedError as ContentRefusedError,
    DreamkinError as DreamkinError,
    InvalidAnswerError as InvalidAnswerError,
    ModelError as ModelError,
    PromptTooLongError as PromptTooLongError,
    StaleSourceError as StaleSourceError,
    StoreError as StoreError,
    reading_file as reading_file,
)
from .base.failures import (
    CONNECTION_BACKOFF as CONNECTION_BACKOFF,
    FAILURE_COUNTS as FAILURE_COUNTS,
    report_failure as report_failure,
    retry_until_stored as retry_until_stored,
)
from .base.sections import (
    Care as Care,
    DatabaseSettings as DatabaseSettings,
    DreamSettings as DreamSettings,
    QdrantSettings as QdrantSettings,
    RecallSettings as RecallSettings,
    Section as Section,
    Token as Token,
    postgres_url as postgres_url,
)
from .base.templates import PromptTemplates as PromptTemplates
from .base.text import (
    JSON_ESCAPE as JSON_ESCAPE,
    clip as clip,
    quote as quote,
    spell_date as spell_date,
    tokens as tokens,
    whole_characters as whole_characters,
    whole_escapes as whole_escapes,
    whole_sentences as whole_sentences,
    with_full_stop as with_full_stop,
)
from .base.toml_file import TomlFile as TomlFile, first_fault as first_fault
from .base.translatable import Translatable as Translatable, translatable as translatable
from .base.types import (
    REAL_LIFE as REAL_LIFE,
    CharacterId as CharacterId,
    ChatModel as ChatModel,
    CircleId as CircleId,
    Clock as Clock,
    Completion as Completion,
    Embedder as Embedder,
    ItemId as ItemId,
    MindId as MindId,
    PersonId as PersonId,
    PlaceId as PlaceId,
    Profile as Profile,
    Progress as Progress,
    Request as Request,
    StoryId as StoryId,
    ToolCall as ToolCall,
    ToolOffer as ToolOffer,
    Turn as Turn,
    Vectors as Vectors,
    Verbatim as Verbatim,
)
from .dreams.batching import Passage as Passage, SceneBatch as SceneBatch, Zones as Zones
from .dreams.dreamer import Dreamer as Dreamer, DreamResult as DreamResult, Estimate as Estimate
from .dreams.journal import (
    DreamDay as DreamDay,
    dream_at as dream_at,
    dream_times as dream_times,
    failed_scenes as failed_scenes,
    recent_dreams as recent_dreams,
)
from .dreams.ledger import circles_due as circles_due, settle_scenes as settle_scenes
from .dreams.rehearsal import rehearse_dream as rehearse_dream
from .dreams.stages.extract import (
    EXTRACTED_LINES as EXTRACTED_LINES,
    ExtractedFacts as ExtractedFacts,
    as_proposal as as_proposal,
    extraction as extraction,
    telling_lines as telling_lines,
)
from .dreams.stages.validate import Validator as Validator
from .gate import Gate as Gate, gate_in as gate_in, inner_gate as inner_gate, open_gate as open_gate
from .index.features import terms as terms
from .index.vectors import load_vectors as load_vectors
from .language.dates import (
    WHOLE_DATES as WHOLE_DATES,
    DateForm as DateForm,
    Span as Span,
    When as When,
    find_dates as find_dates,
    in_english as in_english,
    without_phrases as without_phrases,
)
from .language.grounding import (
    NUMBER_WORDS as NUMBER_WORDS,
    agree as agree,
    bare as bare,
    draws_on as draws_on,
    inventions as inventions,
    lenders as lenders,
    sentences as sentences,
)
from .language.rarity import load_word_lists as load_word_lists
from .language.repeats import Every as Every, Repeat as Repeat
from .language.rules import (
    has_phrase as has_phrase,
    phrases as phrases,
    plain as plain,
    tables as tables,
    whole as whole,
    without_accents as without_accents,
    word_lists as word_lists,
)
from .language.structured_output import Answer as Answer, ask_for as ask_for
from .language.words import (
    content_words as content_words,
    distinctive_words as distinctive_words,
    is_other_language as is_other_language,
    listed_words as listed_words,
    words as words,
)
from .log.appending import (
    TEXT_LIMIT as TEXT_LIMIT,
    ImportCounts as ImportCounts,
    NewMessage as NewMessage,
    add_history as add_history,
    log_message as log_message,
)
from .log.circles import (
    Circle as Circle,
    CircleKind as CircleKind,
    circles_here as circles_here,
    confirm_membership as confirm_membership,
    dm_circle as dm_circle,
    dm_circles as dm_circles,
    get_circle as get_circle,
    join_circle as join_circle,
    leave_circle as leave_circle,
)
from .log.derivation import (
    Item as Item,
    ItemKind as ItemKind,
    Role as Role,
    Source as Source,
    require_unchanged as require_unchanged,
)
from .log.locations import (
    Location as Location,
    UnknownLocationError as UnknownLocationError,
    Where as Where,
    cast_at as cast_at,
    local_place as local_place,
    locate as locate,
    locate_or_begin as locate_or_begin,
    login_name as login_name,
)
from .log.message_facts import (
    OwnMessage as OwnMessage,
    any_perceived as any_perceived,
    character_replied_to as character_replied_to,
    count_heard as count_heard,
    count_messages as count_messages,
    find_message as find_message,
    find_own_message as find_own_message,
    find_sent_reply as find_sent_reply,
    is_greeting as is_greeting,
    last_character_to_speak as last_character_to_speak,
    last_heard_at as last_heard_at,
    last_private_message as last_private_message,
    latest_logged as latest_logged,
    lines_since_a_person as lines_since_a_person,
    note_attachments as note_attachments,
    person_who_said as person_who_said,
    relabel_message as relabel_message,
    was_answered as was_answered,
    witnesses_of as witnesses_of,
)
from .log.minds import (
    Mind as Mind,
    character_names as character_names,
    ensure_character as ensure_character,
    ensure_mind as ensure_mind,
    find_character as find_character,
    find_mind as find_mind,
    has_witnessed as has_witnessed,
    minds_among as minds_among,
    minds_in_circle as minds_in_circle,
    read_minds as read_minds,
    rename_character as rename_character,
)
from .log.nicknames import (
    name_in_group as name_in_group,
    name_is_taken as name_is_taken,
    person_called as person_called,
    plain_name as plain_name,
)
from .log.people import (
    NAME_LIMIT as NAME_LIMIT,
    Address as Address,
    Locales as Locales,
    Person as Person,
    accounts_of as accounts_of,
    choose_locale as choose_locale,
    ensure_person as ensure_person,
    find_person as find_person,
    get_person as get_person,
    hold_person as hold_person,
    locales_of as locales_of,
    name_key as name_key,
    note_locale as note_locale,
    set_zone as set_zone,
    tidy_name as tidy_name,
    zone_of as zone_of,
)
from .log.places import (
    LOCAL as LOCAL,
    Place as Place,
    cast_of as cast_of,
    change_place as change_place,
    characters_in as characters_in,
    family_of as family_of,
    find_place as find_place,
    get_place as get_place,
    history_address as history_address,
    live_places as live_places,
    new_place as new_place,
    place_settings as place_settings,
    places_in_circles as places_in_circles,
    places_in_servers as places_in_servers,
    remove_from_casts as remove_from_casts,
    set_cast as set_cast,
    start_afresh as start_afresh,
)
from .log.records import (
    STANDING_AFTER as STANDING_AFTER,
    Consent as Consent,
    Correction as Correction,
    Form as Form,
    Memory as Memory,
    MemoryKind as MemoryKind,
    Message as Message,
    Outcome as Outcome,
    Provenance as Provenance,
    Speaker as Speaker,
    Summary as Summary,
)
from .log.refused import refused_among as refused_among, set_aside as set_aside
from .log.rooms import (
    MINORS as MINORS,
    PUBLIC as PUBLIC,
    Room as Room,
    Sharing as Sharing,
    circle_for as circle_for,
    leave_server as leave_server,
    lenders_to as lenders_to,
    needs_vouching as needs_vouching,
    relocate_group as relocate_group,
    room_of as room_of,
    rooms_of_circles as rooms_of_circles,
    rooms_of_person as rooms_of_person,
    update_loans as update_loans,
)
from .log.scenes import (
    close_ended_scenes as close_ended_scenes,
    close_scenes_in as close_scenes_in,
    count_scenes as count_scenes,
)
from .log.server_sheets import (
    StoredSheet as StoredSheet,
    sheets_since as sheets_since,
    store_sheet as store_sheet,
    was_removed as was_removed,
)
from .log.servers import change_server as change_server, server_settings as server_settings
from .log.stories import (
    MOST_STORIES as MOST_STORIES,
    STORY_NAME_LIMIT as STORY_NAME_LIMIT,
    Story as Story,
    StoryNameError as StoryNameError,
    find_story as find_story,
    get_story as get_story,
    is_aside as is_aside,
    new_story as new_story,
    open_story as open_story,
    rename_story as rename_story,
    set_knows_me as set_knows_me,
    started_by as started_by,
    stories_of as stories_of,
)
from .log.story_entries import (
    EntryKind as EntryKind,
    as_player as as_player,
    read_entries as read_entries,
    sign_edit as sign_edit,
    worded_entries as worded_entries,
)
from .memories.beliefs import (
    BeliefHistory as BeliefHistory,
    belief_history as belief_history,
    misleading_among as misleading_among,
    open_conflicts as open_conflicts,
    overrule as overrule,
)
from .memories.browsing import (
    MemoryState as MemoryState,
    circle_names as circle_names,
    filter_memories as filter_memories,
    messages_backwards as messages_backwards,
    opening_lines as opening_lines,
    pinned_by_choice as pinned_by_choice,
    summarise_minds as summarise_minds,
    witnessed_scenes as witnessed_scenes,
)
from .memories.core import core_memories as core_memories
from .memories.doubts import (
    Doubt as Doubt,
    DoubtReason as DoubtReason,
    discard_doubts as discard_doubts,
    doubts_of as doubts_of,
    keep_doubted as keep_doubted,
)
from .memories.dream_calls import circles_to_recheck as circles_to_recheck
from .memories.entities import Thing as Thing, ThingKind as ThingKind
from .memories.graph import (
    GraphLink as GraphLink,
    GraphNode as GraphNode,
    entity_profile as entity_profile,
    find_connection as find_connection,
    whole_graph as whole_graph,
)
from .memories.growth_records import (
    DreamtScene as DreamtScene,
    cited_by_steps as cited_by_steps,
    extent_of as extent_of,
    freeze_growth as freeze_growth,
    is_frozen as is_frozen,
    last_sheet as last_sheet,
    latest_tick as latest_tick,
    lineage as lineage,
    mark_grown as mark_grown,
    mark_looked as mark_looked,
    note_sheet as note_sheet,
    people_behind as people_behind,
    scenes_to_grow_from as scenes_to_grow_from,
    steps_from as steps_from,
    store_step as store_step,
    stored_steps as stored_steps,
)
from .memories.lesson_bearing import Bearing as Bearing, judge_lesson as judge_lesson
from .memories.lessons import (
    LESSON_LIMIT as LESSON_LIMIT,
    MOST_RULES as MOST_RULES,
    Taught as Taught,
    lesson_applies as lesson_applies,
    lessons_told_in as lessons_told_in,
    teach as teach,
    unteach as unteach,
)
from .memories.lookups import Lookup as Lookup, lookups_of as lookups_of
from .memories.loose_ends import (
    LooseEnd as LooseEnd,
    Occasion as Occasion,
    first_met as first_met,
    loose_end as loose_end,
    mark_raised as mark_raised,
)
from .memories.pinning import (
    log_command_text as log_command_text,
    pin_exchange as pin_exchange,
    pin_line as pin_line,
)
from .memories.queries import (
    end_of_history as end_of_history,
    is_remembered as is_remembered,
    latest_messages as latest_messages,
    lessons_of as lessons_of,
    lived_memories as lived_memories,
    memories_among as memories_among,
    memories_at_hand as memories_at_hand,
    memories_from as memories_from,
    messages_among as messages_among,
    newest_memories as newest_memories,
    pinned_notes as pinned_notes,
    read_window as read_window,
    replaced_by as replaced_by,
    scene_lines as scene_lines,
    scene_out_of_view as scene_out_of_view,
    superseded_premises as superseded_premises,
    unsummarised as unsummarised,
)
from .memories.storing import (
    NewMemory as NewMemory,
    barred_to as barred_to,
    note_recalled as note_recalled,
    pin_memory as pin_memory,
    remember as remember,
    update_memory as update_memory,
)
from .memories.story_state import (
    KnownState as KnownState,
    PresentState as PresentState,
    fill_in as fill_in,
    read_state as read_state,
    save_state as save_state,
)
from .memories.strength import as_recalled as as_recalled, strength as strength, unfading as unfading
from .memories.summaries import extend_summary as extend_summary
from .memories.traces import (
    NO_MODEL as NO_MODEL,
    Remark as Remark,
    RemarkKind as RemarkKind,
    Trace as Trace,
    explain_last_reply as explain_last_reply,
    keep_trace as keep_trace,
    latest_traces as latest_traces,
    log_unprompted as log_unprompted,
    models_behind as models_behind,
    recalled_for as recalled_for,
    revisions_behind as revisions_behind,
)
from .privacy.allow_list import (
    EVERYWHERE as EVERYWHERE,
    is_in_use as is_in_use,
    is_member_anywhere as is_member_anywhere,
    rule_on as rule_on,
    rulings_on as rulings_on,
)
from .privacy.api_keys import (
    ApiKey as ApiKey,
    find_api_key as find_api_key,
    issue_api_key as issue_api_key,
    list_api_keys as list_api_keys,
    revoke_api_key as revoke_api_key,
)
from .privacy.audiences.carrying import held_for as held_for
from .privacy.audiences.following import follow_room as follow_room
from .privacy.audiences.joining import (
    Carry as Carry,
    carried_memories as carried_memories,
    carry_over as carry_over,
    plan_carry as plan_carry,
    rejoin as rejoin,
    set_apart as set_apart,
)
from .privacy.audiences.withholding import (
    GRACE as GRACE,
    awaiting_erasure as awaiting_erasure,
    keep_place as keep_place,
    said_within as said_within,
    withhold_place as withhold_place,
)
from .privacy.audit_log import (
    AuditEntry as AuditEntry,
    read_audit as read_audit,
    record_audit as record_audit,
)
from .privacy.corrections import correct_memory as correct_memory
from .privacy.deleted_characters import delete_character as delete_character, held_only_by as held_only_by
from .privacy.echoes import BLANK as BLANK
from .privacy.erasure import (
    Erasure as Erasure,
    discard_reply as discard_reply,
    erase as erase,
    keep_only_witnesses as keep_only_witnesses,
    preview_erasure as preview_erasure,
    revise_message as revise_message,
    take_back as take_back,
)
from .privacy.expiry import expire as expire
from .privacy.linking import (
    CODE_LIFE as CODE_LIFE,
    issue_link_code as issue_link_code,
    link_code_holder as link_code_holder,
    merge_people as merge_people,
)
from .privacy.publishing.choosing import (
    OfferedLine as OfferedLine,
    choose_lines as choose_lines,
    offer_lines as offer_lines,
    published_memories_from as published_memories_from,
)
from .privacy.publishing.contributors import Contributor as Contributor, contributors_to as contributors_to
from .privacy.publishing.diary_file import (
    DIARY_FOLDER as DIARY_FOLDER,
    DIARY_INTRODUCTION as DIARY_INTRODUCTION,
    DIARY_LINE as DIARY_LINE,
    DIARY_MEMORY as DIARY_MEMORY,
    DIARY_PORTRAIT as DIARY_PORTRAIT,
    DiaryRow as DiaryRow,
    read_diary as read_diary,
)
from .privacy.publishing.flags import (
    all_published as all_published,
    allow_publishing as allow_publishing,
    dismiss_taken_down as dismiss_taken_down,
    facets_taken_down as facets_taken_down,
    leave_out as leave_out,
    left_out_among as left_out_among,
    not_consenting as not_consenting,
    order_facets as order_facets,
    publish as publish,
    publish_facet as publish_facet,
    published_facet_digests as published_facet_digests,
    published_of as published_of,
    published_scenes as published_scenes,
    published_with as published_with,
    publishing_allowed_in as publishing_allowed_in,
    take_facet_down as take_facet_down,
    unpublish as unpublish,
    unpublish_facet as unpublish_facet,
    withdraw_publishing as withdraw_publishing,
)
from .privacy.publishing.publisher import Publisher as Publisher
from .privacy.rights import (
    Rights as Rights,
    all_erasable as all_erasable,
    answered_by as answered_by,
    has_held_words as has_held_words,
    may_change as may_change,
    may_erase as may_erase,
    messages_at as messages_at,
    messages_by as messages_by,
    minds_here as minds_here,
    rights_of as rights_of,
    roots_of as roots_of,
    with_tellings as with_tellings,
)
from .privacy.sharing import (
    SHARED_MARK as SHARED_MARK,
    dm_minds as dm_minds,
    share_item as share_item,
    shareable as shareable,
    shared_by as shared_by,
)
from .privacy.stored_preferences import (
    ConsentChoice as ConsentChoice,
    consent_choice as consent_choice,
    consent_of as consent_of,
    mature_allowed as mature_allowed,
    note_restriction as note_restriction,
    people_wanting_checkins as people_wanting_checkins,
    preferences_of as preferences_of,
    set_consent as set_consent,
    set_preferences as set_preferences,
)
from .privacy.story_changes import (
    delete_story as delete_story,
    lines_of_others as lines_of_others,
    preview_deletion as preview_deletion,
    restore_take as restore_take,
    set_authors_note as set_authors_note,
    set_player as set_player,
    set_take_aside as set_take_aside,
    takes_beside as takes_beside,
)
from .recall.callbacks import (
    choose_callback as choose_callback,
    note_callbacks as note_callbacks,
    read_cooldowns as read_cooldowns,
    voiced_in as voiced_in,
)
from .recall.intent import (
    asks_to_remember as asks_to_remember,
    is_question as is_question,
    is_small_talk as is_small_talk,
    topics as topics,
)
from .recall.query import QueryContext as QueryContext
from .recall.search import RELEVANCE_FLOOR as RELEVANCE_FLOOR, Recollection as Recollection
from .recall.shelves import (
    Book as Book,
    add_book as add_book,
    library_of as library_of,
    list_books as list_books,
    note_seed as note_seed,
    remove_book as remove_book,
    remove_seeds as remove_seeds,
    shelf_of as shelf_of,
    stored_seeds as stored_seeds,
)
from .recall.unprompted import Talk as Talk
from .recall.whole import wants_whole as wants_whole
from .service import MemoryService as MemoryService
from .store.migrations import (
    NewerReleaseError as NewerReleaseError,
    is_blank as is_blank,
    migrate as migrate,
    outdated_revision as outdated_revision,
)
from .store.postgres import Postgres as Postgres
from .store.scopes import Scope as Scope
from .store.sqlite import (
    DamagedError as DamagedError,
    Sqlite as Sqlite,
    WrongKeyError as WrongKeyError,
    require_content as require_content,
)
from .store.transactions import Claim as Claim, Connection as Connection, Store as Store, batches as batches
from .work.affinity import (
    WORKER_LEASE as WORKER_LEASE,
    free_worker_number as free_worker_number,
    live_workers as live_workers,
    worker_for as worker_for,
)
from .work.backlog import (
    LONGEST_BURST as LONGEST_BURST,
    PendingReply as PendingReply,
    abandon_describing as abandon_describing,
    await_answer as await_answer,
    begin_describing as begin_describing,
    characters_in_exchange as characters_in_exchange,
    count_draft as count_draft,
    drop_pending as drop_pending,
    drop_pending_of_absent as drop_pending_of_absent,
    end_describing as end_describing,
    hold_picture as hold_picture,
    is_awaited as is_awaited,
    latest_in_log as latest_in_log,
    mark_answered as mark_answered,
    next_pending as next_pending,
    picture_among as picture_among,
    postpone_replies as postpone_replies,
    postpone_unanswerable as postpone_unanswerable,
    to_vouch_for as to_vouch_for,
    vouch_for as vouch_for,
)
from .work.buttons import (
    drop_expired_buttons as drop_expired_buttons,
    find_button as find_button,
    keep_button as keep_button,
)
from .work.due_circles import (
    dequeue_dream as dequeue_dream,
    is_dream_queued as is_dream_queued,
    postpone_dream as postpone_dream,
    queue_dreams as queue_dreams,
    queued_dreams as queued_dreams,
)
from .work.heartbeat import any_process_beats as any_process_beats
from .work.leases import (
    DREAM_LEASE as DREAM_LEASE,
    PLACE_LEASE as PLACE_LEASE,
    POLL_SECONDS as POLL_SECONDS,
    SCHEDULER_LEASE as SCHEDULER_LEASE,
    SUMMARY_LEASE as SUMMARY_LEASE,
    Lease as Lease,
    LeaseLostError as LeaseLostError,
    Leases as Leases,
    gateway_lease as gateway_lease,
    roles_led_by as roles_led_by,
    served_platforms as served_platforms,
)
from .work.model_records import (
    choose_model_of_character as choose_model_of_character,
    choose_model_of_place as choose_model_of_place,
    model_of_character as model_of_character,
    model_of_place as model_of_place,
    note_quirk as note_quirk,
    quirks_since as quirks_since,
)
from .work.outbox import (
    NoticeKind as NoticeKind,
    OutboxMessage as OutboxMessage,
    SendAs as SendAs,
    anything_posted as anything_posted,
    has_notice as has_notice,
    next_to_send as next_to_send,
    note_send_failure as note_send_failure,
    note_sent as note_sent,
    post_notice as post_notice,
    post_notice_once as post_notice_once,
    post_reply as post_reply,
    prune_outbox as prune_outbox,
)
from .work.reminders import (
    Reminder as Reminder,
    add_reminder as add_reminder,
    borrowed_from as borrowed_from,
    cancel_reminder as cancel_reminder,
    clear_reminder_words as clear_reminder_words,
    count_reminders as count_reminders,
    due_reminders as due_reminders,
    reminders_of as reminders_of,
    reminders_set_by as reminders_set_by,
)
from .work.safety_records import (
    TalkTimes as TalkTimes,
    clear_possible_risk as clear_possible_risk,
    count_referral as count_referral,
    note_possible_risk as note_possible_risk,
    possible_risks as possible_risks,
    read_talk_times as read_talk_times,
    referrals_by_month as referrals_by_month,
    save_talk_times as save_talk_times,
)
from .work.spending import (
    CallOutcome as CallOutcome,
    Spent as Spent,
    TokenTally as TokenTally,
    ended_calls as ended_calls,
    last_call_failed as last_call_failed,
    record_call as record_call,
    settle_call as settle_call,
    spent_since as spent_since,
)
from .work.status import read_backlog as read_backlog, read_health as read_health
from .work.streams import (
    PartialMessage as PartialMessage,
    StreamTarget as StreamTarget,
    abandoned_partials as abandoned_partials,
    drop_partial as drop_partial,
    note_partial as note_partial,
    open_stream as open_stream,
    partials_of as partials_of,
    postpone_deletion as postpone_deletion,
    require_owed as require_owed,
    stream_target as stream_target,
)
from .work.sweep import (
    Answerable as Answerable,
    places_awaiting as places_awaiting,
    places_to_answer as places_to_answer,
    places_to_send as places_to_send,
)

__all__ = ["DreamkinError"]
