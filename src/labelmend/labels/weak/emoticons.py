"""Label a text by its emoticons and emoji.

Only those that are clearly positive or negative are listed. Tears of joy, the dog's head and the polite smile of
Chinese platforms are left out, as they mock about as often as they approve. Patterns match folded text: lower case,
narrow and Simplified.
"""

from dataclasses import dataclass

import polars as pl

from labelmend.features.folding import fold

_BEFORE = r"(?:^|[\s.,!?。、~])"
_AFTER = r"(?:$|[^a-z0-9])"
_ALONE = r"(?:$|[\s.,!?。])"  # after a mouth that is also punctuation, as in a path or an address
_MOUTH = r"[_.\-oωv▽∇ー﹏^~д︿]"


def _named(english: str, chinese: str) -> list[str]:
    """A picture's name as platforms export it: [赞], [赞R], [tv_大哭], [生气_金箍], :smile: or emoticon_smile."""
    name = "(?:" + "|".join(english.split()) + ")"
    either = f"(?:{name}|{'|'.join(chinese.split())})"
    return [rf"[\[【](?:[a-z]+_)?{either}(?:[rh]|_\w+)?[\]】]", f":{name}:", f"emoticon_{name}{_AFTER}"]


_POSITIVE = [
    rf"[:;=]-?\)+{_AFTER}",
    rf"{_BEFORE}(?:[:;=]-?[d\]]+|[:;]-?[p*]|:'\)|\(-?:|xd+){_ALONE}",
    rf"{_BEFORE}(?:<|&lt;)3+(?:\s*$|\s*[^\w\s.,%]|\s+(?:you|u|it|this)\b)",
    rf"\^{_MOUTH}+\^|\^\^(?:$|[^\^;])|[≧◕✧´]{_MOUTH}[≦◕✧`]|[◕◠]‿+[◕◠]|\\\(?\^?o\^?\)?/",
    "[😀😁😃😄😆😇😉😊😋😍😎😗😘😙😚😸😺😻☺🤗🤩🥰🥳👍👏👌🙌💪🎉🎊💯❤♥💕💖💗💓💞💘💙💚💛💜🧡🌹]",
    *_named(
        "smile smiley smiling grin laugh laughing happy joyful blush heart heart_eyes love thumbsup thumbs_up \\+1 "
        "clap tada cool wink good like agree",
        "赞 点赞 大笑 哈哈 嘻嘻 呲牙 龇牙 开心 太开心 愉快 高兴 爱你 心 爱心 给心心 比心 喜欢 鼓掌 支持 加油 强 棒 "
        "给力 威武 可爱 萌萌哒 亲亲 飞吻 害羞 星星眼 打call 玫瑰 耶 胜利 派对 庆祝 拥抱 抱抱 喜极而泣",
    ),
]
_NEGATIVE = [
    rf"(?::'?|=)-?\(+(?:{_ALONE}|[^\x00-\x7f\w])",
    rf"{_BEFORE}(?:>?:-?[/\\\[@s]|=[/\\\[]|\)-:|</3|&lt;/3){_ALONE}|[a-z]:-[/\\]",
    rf"(?:^|[^a-z0-9])(?:t[_.^﹏]+t|q[_a]q|;_+;|orz|-_+-|>[_.﹏]+<|&gt;[_.]+&lt;){_AFTER}",
    rf"[╥┬ಥಠ]{_MOUTH}+[╥┬ಥಠ]|\(tot\)|┻━+┻|[`´]д[`´]",
    "[😒😓😔😕😖😞😟😠😡😢😣😤😥😦😧😨😩😫😭😰😾😿🙁☹🙄🤬🤢🤮👎👿💔💢💩🖕]",
    *_named(
        "sad cry crying sob angry mad rage frown frowning disappointed unamused rolleyes roll_eyes thumbsdown "
        "thumbs_down -1 broken_heart vomit",
        "怒 发怒 愤怒 怒骂 生气 哭 大哭 哭惹 流泪 泪 伤心 悲伤 难过 心碎 失望 委屈 鄙视 吐 呕吐 弱 衰 抓狂 哼 白眼 "
        "嫌弃 无语 皱眉 辣眼睛 咒骂",
    ),
]


@dataclass(frozen=True)
class Emoticons:
    """Abstains on a text with no emoticon, or with both kinds."""

    positive: str
    negative: str

    def __call__(self, texts: pl.Series) -> pl.Series:
        glad, sad = (pl.first().str.contains("|".join(patterns)) for patterns in (_POSITIVE, _NEGATIVE))
        label = pl.when(glad & ~sad).then(pl.lit(self.positive)).when(sad & ~glad).then(pl.lit(self.negative))
        return fold(texts).to_frame("text").select(label).to_series()
