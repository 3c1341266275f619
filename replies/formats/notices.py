"""What a chat app writes into a chat itself: a placeholder for a picture, a mark of an edit."""

from policylab.scorer.language.lazy import lazy

_THINGS = (
    "photo|image|picture|video(?: note)?|audio|sticker|gif|file|document|attachment|media|album"
    "|contact(?: card)?|location|voice (?:message|note)|poll"
)
_WITHDRAWN = (
    "you (?:deleted|unsent) (?:this|a) message(?: as admin)?|.{1,40} unsent a message"
    "|this message (?:was|has been) (?:deleted|removed|unsent)|message (?:deleted|unsent|removed)"
    "|du hast diese nachricht gelöscht|diese nachricht wurde gelöscht"
    "|vous avez supprimé ce message|ce message a été supprimé"
    "|eliminaste este mensaje|se eliminó este mensaje|este mensaje fue eliminado"
    "|você apagou esta mensagem|mensagem apagada|es[st]a mensagem foi apagada"
    "|hai eliminato questo messaggio|questo messaggio è stato eliminato"
    "|(?:je hebt|u hebt|u heeft) dit bericht verwijderd|dit bericht is verwijderd"
    "|вы удалили (?:данное|это) сообщение|(?:данное|это) сообщение удалено"
    "|bu mesajı sildiniz|bu mesaj silindi|anda menghapus pesan ini|pesan ini (?:telah )?dihapus"
    "|usunąłeś tę wiadomość|ta wiadomość została usunięta|poistit tämän viestin|tämä viesti poistettiin"
)
_WHOLLY = lazy(
    r"(?i)(?:<(?:[^\W\d]+(?:[ '’-][^\W\d]+){1,6}|[^\x00-\x7f]+)\.?>|<[^\W\d]+: [^<>\n]+\.\w{2,4}>"
    rf"|\[(?:{_THINGS}|deleted|redacted|[^\x00-\x7f]{{1,8}})\]|(?:.* • .*)?(?:{_THINGS}) omitted"
    rf"|(?:🚫 ?)?(?:{_WITHDRAWN})|null|(?-i:POLL:) .*"
    r"|waiting for this message|(?:☎ ?)?missed (?:voice |video )?call"
    r"|☎.{0,40}|live location shared|location: https?://\S+|messages and calls are end-to-end encrypted.*"
    r"|(?:you|(?-i:[A-Z]\S*(?: [A-Z]\S*){0,2})) sent an? (?:attachment|photo|sticker|gif|voice message)"
    r"|liked a message|(?:\S+ ){0,3}reacted \S+ to (?:your|a|their) message"
    r"|(?:liked|loved|disliked|laughed at|emphasi[sz]ed|questioned|reacted \S+ to) [“\"].*[”\"]"
    r")\.?"
)
# WhatsApp on an iPhone starts all of its own words with this mark, in any language.
_LEFT_TO_RIGHT = "\u200e"
_A_FILE = lazy(r"[^\n]{1,120}\.\w{2,4} \((?:file attached|[^\W\d]+(?: [^\W\d]+){1,2})\)")
_EDITED = lazy(
    r"(?i)\s*(?:<[^<>\n]*(?:edit[eóa]|bearbeitet|modifi[éc]|bewerkt|изменено|düzenlendi|diedit"
    r"|edytowan|muokat|redigera|編集|编辑)[^<>\n]*>|\(edited\))\Z"
)


def without_notices(text: str, is_a_chat: bool) -> str:
    """Empty if the app wrote all of it. Outside a chat, only its unmistakable words are taken out."""
    if is_a_chat:
        if _LEFT_TO_RIGHT in text:
            own, _, marked = text.rpartition(_LEFT_TO_RIGHT)
            is_all_its_own = text.startswith(_LEFT_TO_RIGHT) or " • " in own
            ends_in_its_own = marked.startswith("<") or len(marked.split()) < 4
            text = "" if is_all_its_own else own if ends_in_its_own else text
        first, _, caption = text.partition("\n")
        if _A_FILE.fullmatch(first) or (first.startswith("<") and _WHOLLY.fullmatch(first)):
            text = caption
    if text.endswith((">", "(edited)")) and (mark := _EDITED.search(text, max(len(text) - 80, 0))):
        text = text[: mark.start()]
    may_be_one = len(text) < 60 or (is_a_chat and len(text) < 2000) or text.endswith("”")
    is_one = may_be_one and _WHOLLY.fullmatch(" ".join(text.lstrip(_LEFT_TO_RIGHT).split()))
    return "" if is_one else text.rstrip()
