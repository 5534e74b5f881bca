"""What WhatsApp exports in place of media, calls and deleted messages, in the phone's language."""

import re

_MEDIA = (
    r"\b(?:multi)?m[eéèií]d(?:ia|ien|ier|ya|ij|ii)|omit|omis|omess|ocult|ausgeschlossen|weggelaten|utelat"
    r"|мед[иі]а|мультимед|медий|πολυμέσ|媒体|媒體|メディア|미디어"
    r"|وسائط|رسانه|میڈیا|מדיה|मीडिया|মিডিয়া|สื่อ|phương tiện"
    r"|: \d{8}-"  # an iPhone's own name for an attached file
)
_ATTACHED = (
    "file attached|Datei angehängt|archivo adjunto|fichier joint|arquivo anexado|ficheiro anexado"
    "|file allegato|bestand bijgevoegd|файл добавлен|dosya ekli|file terlampir|załączony plik"
)
_EDITED = (
    "edited|editó|editad|bearbeitet|modifi|bewerkt|измен|редаг|düzenlendi|diedit|edytowan|rediger|muokat"
    "|编辑|編輯|編集|수정|تعديل|נערכה|แก้ไข|संपादित|chỉnh sửa"
)
_DELETED = (
    "This message was deleted|You deleted this message"
    "|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    "|Se eliminó este mensaje|Este mensaje fue eliminado|Eliminaste este mensaje"
    "|Ce message a été supprimé|Vous avez supprimé ce message"
    "|Mensagem apagada|Es[st]a mensagem foi apagada|(?:Você apagou|Apagou) es[st]a mensagem"
    "|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    "|Dit bericht is verwijderd|(?:U hebt|Je hebt) dit bericht verwijderd"
    "|Данное сообщение удалено|Это сообщение удалено|Вы удалили (?:данное|это) сообщение"
    "|Bu mesaj silindi|Bu mesajı sildiniz|Pesan ini (?:telah )?dihapus|Anda (?:telah )?menghapus pesan ini"
    "|Ta wiadomość została usunięta|Detta meddelande har raderats|Denne meldingen ble slettet"
    "|此消息已删除|这条消息已被删除|此訊息已刪除|このメッセージは削除されました|삭제된 메시지입니다"
    "|تم حذف هذه الرسالة|הודעה זו נמחקה|ข้อความนี้ถูกลบแล้ว"
)
_MISSED_CALL = (
    "Missed (?:group )?(?:voice|video) call|Verpasster (?:Sprach|Video)anruf|Appel (?:vocal|vidéo) manqué"
    "|(?:Llamada de voz|Videollamada) perdida|(?:Chamada|Ligação) de (?:voz|vídeo) perdida"
    "|Пропущенный (?:аудио|видео)звонок"
)
_PLACEHOLDER = re.compile(
    rf"<(?=[^<>]{{0,80}}(?:{_MEDIA}|attached:))[^<>]{{1,300}}>"
    rf"|[A-Z]{{3}}-\d{{8}}-WA\d+\.\w+ \([^()]{{1,40}}\)|.{{1,200}}\.\w{{1,5}} \((?:{_ATTACHED})\)"
    rf"|null|(?:image|video|audio|sticker|GIF|document) omitted|(?:{_DELETED}|{_MISSED_CALL})[.。]?",
    re.IGNORECASE,
)
_EDIT_MARK = re.compile(rf"\s?<(?=[^<>]{{0,40}}(?:{_EDITED}))[^<>]{{4,60}}>$", re.IGNORECASE)
_AFTER_CAPTION = re.compile(r"\s?<[^<>:]{1,40}: \d{8}-[^<>]{1,200}>$")  # an iPhone's name for the file


def words_typed(text: str) -> str:
    """A message without what the app added to it. Of a picture, that leaves its caption, if it has one."""
    first, _, caption = (text := _EDIT_MARK.sub("", text)).partition("\n")
    return caption.strip() if _PLACEHOLDER.fullmatch(first.strip()) else _AFTER_CAPTION.sub("", text)
