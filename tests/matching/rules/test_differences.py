"""What makes news of a similar event, and what leaves it a copy."""

import random

import pytest

from tests.matching.rules.helpers import both_ways, found, verdicts
from tests.matching.rules.stories import CHINESE, ENGLISH, RUSSIAN, THAI

STORY = " ".join(ENGLISH.story.split())
ARABIC = (
    "أعلنت إدارة الميناء أن أعمال تعميق القناة الشمالية ستبدأ في الشهر المقبل وأن العبارة ستغادر "
    "من الرصيف القديم إلى أن تنتهي الأعمال. وقال مدير الميناء إن الصيادين طالبوا بهذا المشروع "
    "منذ أن علق قاربان في الربيع الماضي وإن المجلس البلدي سيتحمل معظم التكاليف."
)
JAPANESE = (
    "市議会は火曜日、空港までの新しい路面電車の建設を承認した。工事は来年の春に始まり、沿線の商店には"
    "税の軽減が約束されている。計画図は今月いっぱい図書館で展示され、住民は意見を寄せることができる。"
)
AROUND = {"en": STORY, "ru": RUSSIAN.story, "zh": CHINESE.story, "th": THAI.story}
AROUND |= {"ar": ARABIC, "ja": JAPANESE}


def within(language, sentence, *fillings):
    """The sentence with each filling, in the middle of a story."""
    return [
        f"{AROUND[language]}\n{sentence.format(one)}\n{AROUND[language][::-1]}" for one in fillings
    ]


@pytest.mark.parametrize(
    ("language", "sentence", "one", "other", "difference"),
    [
        *(
            ("en", "It will cost {} in all.", one, other, "figure")
            for one, other in [
                ("1.5 billion", "2.5 billion"), ("1.5", "15"), ("1.5", "1,500"), ("5", "-5"),
                ("5", "−5"), ("2 million", "2 billion"), ("2 million", "2"), ("seven", "six"),
                ("twenty-one", "twenty"), ("1.5 billion", "two billion"), ("6-3/16", "6-1/4"),
                ("168 1/2", "168"), ("3-1", "1-3"), ("from 3 to 5", "from 5 to 3"), ("$5", "€5"),
                ("2:05AM", "2:44AM"), ("1234567890123", "1234567890124"),
                ("£5m", "£5bn"), ("£1.05bn", "£1.5 billion"),
                ("125 mg", "0.125 mg"), ("half a million", "50 million"), ("1.5", "1/5"),
                ("5m", "5"), ("5m-6m", "4m-7m"), ("5 million-6 million", "4 million-7 million"),
                ("more by March", "more by April"), ("more by Monday", "more by Friday"),
            ]
        ),
        *(
            ("en", "The depot is in {} and opens soon.", one, other, "name")
            for one, other in [
                ("Northwick", "Northwold"), ("Iran", "Iraq"), ("Gambia", "Zambia"), ("UK", "USA"),
                ("Ireland", "Iceland"), ("Northwick", "Northwack"),
                ("Austria", "Australia"), ("zone A", "zone B"), ("Hill Street", "North Street"),
                ("Alder", "Birch, Cedar and Upper Elm"), ("Alder to Birch", "Birch to Cedar"),
            ]
        ),
        *(
            ("en", "The fault is in {} and is old.", one, other, "code")
            for one, other in [
                ("A320", "A380"), ("acme-yaml", "acme-json"), ("acme-json", "acme-json-cli"),
                ("opencv-python", "opencv-contrib-python"), ("net.reader", "net.header"),
                ("alpha.example.com", "beta.example.com"), ("a < b", "a > b"), ("a < b", "a <= b"),
                ("a == b", "a != b"), ("a * b", "a / b"), ("a*b", "a-b"), ("(!ready)", "(ready)"),
                ("a && b", "a || b"), ("p <5", "p >5"), ("line .5", "line 5"), ("a = -b", "a = b"),
            ]
        ),
        ("en", "{} was appointed to run it.", "Harriet", "Desmond", "name"),
        ("en", "The app runs on any {} sold here.", "iPhone", "iPad", "name"),
        ("en", "Fares {} last year.", "rose", "fell", "term"),
        ("en", "Two workers were {} in the crash.", "injured", "killed", "term"),
        ("en", "The mayor has {} the claim.", "confirmed", "denied", "term"),
        ("en", "Inspectors found {} wrong there.", "something", "nothing", "negation"),
        ("en", "It is the {} closure this year.", "seventh", "eighth", "figure"),
        ("en", "Hay alerta {} en la costa.", "amarilla", "roja", "term"),
        ("en", "Ranne zostały {} osoby.", "dwie", "trzy", "figure"),
        ("en", "Take 5 {} with water.", "mg", "ml", "term"),
        *(
            ("en", "The water {} to drink.", "is safe", other, "negation")
            for other in ["is not safe", "isn't safe", "is unsafe", "is no longer safe"]
        ),
        ("en", "The cases are {} so far.", "symptomatic", "asymptomatic", "negation"),
        ("en", "The gas is {} to people.", "harmful", "harmless", "negation"),
        *(
            ("en", "Köprü bu hafta trafiğe {} dedi.", *verbs.split(), "negation")
            for verbs in ["açıldı açılmadı", "açılıyor açılmıyor", "kapatılacak kapatılmayacak",
                          "güvenli güvensiz", "gerçekleştirilecekti gerçekleştirilmeyecekti"]
        ),
        ("ru", "Пострадали {} человека.", "два", "три", "figure"),
        ("ru", "Депо построят в {} к лету.", "Твери", "Казани", "name"),
        ("ru", "Вода {} для питья.", "пригодна", "не пригодна", "negation"),
        ("ru", "Вода {} для питья.", "пригодна", "непригодна", "negation"),
        ("zh", "事故造成{}人受伤。", "3", "5", "figure"),
        ("zh", "事故造成{}人受伤。", "十三", "三十", "figure"),
        ("zh", "车库将建在{}附近。", "松江", "浦东", "name"),
        ("zh", "车库将建在{}附近。", "松江", "淞江", "name"),
        ("zh", "自来水{}饮用。", "可以", "不可以", "negation"),
        ("zh", "工程由{}市承担。", "南京", "北京", "term"),
        ("ja", "工事は{}に始まる。", "月曜日", "金曜日", "figure"),
        ("ja", "水道水は{}。", "飲めます", "飲めません", "negation"),
        ("th", "มีผู้บาดเจ็บ {} คนจากเหตุนี้", "๑๒", "๑๕", "figure"),
        ("th", "น้ำประปา{}สำหรับดื่ม", "ปลอดภัย", "ไม่ปลอดภัย", "negation"),
        ("ar", "وأصيب {} أشخاص في الحادث.", "٣", "٥", "figure"),
        ("ar", "وسيقام المستودع في {} هذا العام.", "جدة", "الدمام", "name"),
        ("ar", "والمياه {} للشرب اليوم.", "صالحة", "غير صالحة", "negation"),
    ],
)  # fmt: skip
def test_a_replaced_fact_is_news(language, sentence, one, other, difference):
    pair = within(language, sentence, one, other)
    assert both_ways(*pair) == both_ways(*pair, preset="news") == {difference}


@pytest.mark.parametrize(
    ("language", "sentence", "one", "other", "difference"),
    [
        ("en", "They {} the plan.", "backed", "supported", "wording"),
        ("en", "Fares {} last year.", "rose", "increased", "wording"),
        ("en", "The service {} down.", "is", "was", "wording"),
        ("en", "Flights {} the island are off.", "to", "from", "wording"),
        ("en", "It has wheat {} milk in it.", "and", "or", "wording"),
        ("en", "It has {} in it.", "wheat and milk", "wheat, soy and milk", "wording"),
        ("en", "The depot is in {} and opens soon.", "Northwick", "Nortwhick", "wording"),
        ("en", "It was signed by {} today.", "Alder and Birch", "Birch and Alder", "wording"),
        ("ar", "وقد {} الوزارة عن الخطة.", "أعلنت", "كشفت", "wording"),
        ("en", "It is down in {} for now.", "Australia", "Australia and Brazil", "detail"),
        ("en", "We recall the {} sandwiches.", "Ham", "Black Forest Ham", "detail"),
        ("en", "The strike goes on{}.", "", " for 5 days", "detail"),
        (
            "en",
            "The files at {} are mine.",
            "https://a.example/ann",
            "https://b.example/bo",
            "link",
        ),
    ],
)
def test_what_wire_copy_may_have_is_kept_unless_it_is_allowed(
    language, sentence, one, other, difference
):
    pair = within(language, sentence, one, other)
    assert both_ways(*pair) == {difference}
    assert both_ways(*pair, allow=difference) == both_ways(*pair, preset="news") == {"near"}


def test_a_name_that_is_only_repeated_is_harmless_unless_the_text_is_short():
    sentence = "Harriet Alder runs the depot. We asked {}Alder about it."
    assert both_ways(*within("en", sentence, "", "Harriet ")) == {"near"}
    assert both_ways(sentence.format(""), sentence.format("Harriet "), threshold=0.5) == {"detail"}


def test_an_event_with_several_kinds_is_a_copy_only_if_all_are_allowed():
    pair = within(
        "en",
        "{}",
        "They backed it. It will cost 3 crowns.",
        "They urged it. It will cost 5 crowns.",
    )
    assert both_ways(*pair) == both_ways(*pair, allow="wording") == {"figure"}
    assert both_ways(*pair, allow="figure") == {"wording"}
    assert both_ways(*pair, allow="figure,wording") == {"near"}
    assert both_ways(*pair, allow="figure", preset="news") == {"near"}


def test_exact_means_that_only_form_differs():
    pairs = [("a < b", "a > b"), ("https://a.example/1", "https://a.example/2"), ("1.5", "1/5")]
    for one, other in pairs:
        assert both_ways(*within("en", "See {} now.", one, other), preset="plain") == {"near"}
    assert both_ways(*within("en", "See {} now.", "a < b", "A<B")) == {"exact"}
    assert both_ways(*within("en", "See {} now.", "p <= 0.05", "p ≤0.05")) == {"exact"}


@pytest.mark.parametrize(
    ("language", "sentence", "one", "other"),
    [
        *(
            ("en", "It will cost {} in all.", one, other)
            for one, other in [
                ("1,200,000", "1200000"), ("1.2 million", "1,200,000"), ("1 200 000", "1.200.000"),
                ("1,200,000,000", "1200000000"), ("3.0", "3"), ("3.50", "3,5"), ("nine", "9"),
                ("twenty-eight", "28"), ("two hundred thousand", "200,000"), ("5%", "5 per cent"),
                ("2 million", "2 mln"), ("11-20", "11 to 20"), ("-5", "−5"), ("5km", "5 km"),
                ("03", "3"), ("£5m", "£5 million"), ("$40K", "$40,000"),
                ("£1.05bn", "£1,050 million"), ("2tn", "two trillion"), ("1,200m", "1.2bn"),
                ("$4.5B", "$4.5 billion"), ("4,5 Millionen", "4,5 Mio"), ("the 23rd", "the 23"),
                ("half million", "500,000"),
                ("more by Jan", "more by January"), ("the first", "the 1st"),
            ]
        ),
        *(
            ("en", "The depot is {} and opens soon.", "finished", other)
            for other in ["finsihed", "finishd", "finnished", "fimished", "fini shed", "FINISHED"]
        ),
        ("en", "The depot is in {} and opens soon.", "Northwick", "North Wick"),
        ("en", "I wrote to {} about it.", "Northwick Savings", "XXXX XXXX"),
        ("en", "We sell {} here.", "salt & pepper", "salt &amp; pepper"),
        ("en", "We sell {} here.", "the salt", "**salt**"),
        ("en", "It is the bus {} stops here.", "that", "which"),
        ("en", "It holds while {} is true.", "a<b", "a < b"),
        ("en", "The water {} safe.", "is not", "isn't"),
        ("en", "시는 {} 노선을 조정한다.", "줄일 수 있고", "줄일수있고"),
        ("zh", "事故造成{}人受伤。", "十三", "13"),
        ("th", "มีผู้บาดเจ็บ {} คนจากเหตุนี้", "๑๒", "12"),
        ("ar", "وأصيب {} أشخاص في الحادث.", "٣٥", "35"),
    ],
)  # fmt: skip
def test_another_spelling_or_a_typing_error_is_a_copy(language, sentence, one, other):
    assert both_ways(*within(language, sentence, one, other)) <= {"near", "exact"}


@pytest.mark.parametrize(("one", "other"), [("oficad", "oficaq"), ("ewllnp", "ewllnc")])
def test_a_typing_error_is_found_though_both_stems_have_one_hash(one, other):
    assert both_ways(f"{STORY} It was {one} there.", f"{STORY} It was {other} there.") == {"near"}


@pytest.mark.parametrize(
    ("layout", "one", "other", "difference"),
    [
        ("{} people were hurt. " + STORY, "3", "5", "figure"),
        ("{} Marsh will run the line. " + STORY, "Harriet", "Desmond", "name"),
        (STORY + "\nPrice: {}", "£450", "£495", "figure"),
        (STORY + "\nLocation: {}", "Northwick", "Eastmere", "name"),
        (STORY + " Comments close on {} March 2026.", "3", "9", "figure"),
        ("Amount due {} pounds. " + STORY, "61.20", "74.85", "figure"),
        (STORY + "\nCondition: {}", "new", "used", "term"),
        ("Availability: {}\n" + STORY, "in stock", "out of stock", "term"),
        (STORY + "\nfinish: {}\nmaterial: oak", "matt", "gloss", "term"),
        (STORY + " state={} job=trams", "pending", "paused", "code"),
        (STORY + "\nHost: {}.example.com", "alpha", "beta", "code"),
        ("WHERE...{} County.\n" + STORY, "Alder", "Birchmoor", "headline"),
        ("{} - weekly outlook. " + STORY, "Aries", "Virgo", "name"),
        (STORY + "\nSource: {}", "10.0.0.1", "10.0.0.2", "figure"),
        (STORY + " Version {} released.", "2.1", "2.2", "figure"),
        (STORY + " See CVE-2026-{}.", "12345", "12346", "figure"),
        (STORY + " Deadline {} March.", "3", "9", "figure"),
        (STORY + " The site {}.com is blocked.", "alder", "birch", "code"),
        ("@{} " + STORY, "ann_lee", "bo_ray", "code"),
        (
            "The nightly backup of the customer database has finished.\n{}",
            "2026-03-05",
            "2026-03-06",
            "figure",
        ),
    ],
    ids=lambda value: value[:12],
)
def test_a_fact_counts_at_the_very_start_or_end_too(layout, one, other, difference):
    assert both_ways(layout.format(one), layout.format(other)) == {difference}


@pytest.mark.parametrize("title", ["", "Council approves airport tram line"])
@pytest.mark.parametrize(
    ("layout", "one", "other"),
    [
        ("By {}\n" + STORY, "Harriet Marsh", "Desmond Okafor"),
        ("By {}, staff writer. " + STORY, "Harriet Marsh", "Desmond Okafor"),
        ("{} (Wire) - " + STORY, "EXAMPLETON, March 5", "SAMPLEFORD, March 6"),
        ("{} — " + STORY, "EXAMPLETON", "NEW SAMPLEFORD"),
        ("Updated {} minutes ago\n" + STORY, "5", "12"),
        (STORY + "\n© {}. All rights reserved.", "2025 Example Media", "2026 Sample Press"),
        ("{} min read\n" + STORY, "3", "4"),
        ("{}: " + ARABIC, "الرياض - واس", "جدة - البلاد"),
        ("{}\n" + STORY, "2026-03-05 10:45", "2026-03-06 11:02"),
        (STORY + "\n{} views", "41", "1,207"),
        (STORY + "\nViews: {}", "41", "7"),
        (STORY + "\nSource: {}", "agencies", "council papers"),
        (STORY + "\nContact: {}@example.org", "ann", "desk"),
        (STORY + "\nCondition: {}", "excellent", "excelent"),
        (STORY + " She said: {} line is long overdue, and all can see it.", "the", "this"),
        (STORY + " For more information, contact {}.", "Ann Lee on 555-0100", "Bo Ray on 555-0188"),
        (STORY + " (Reporting by {}; editing by Ann Lee)", "Harriet Marsh", "Desmond Okafor"),
        (STORY + "\nhttps://news.example/tram?utm_source={}", "feed", "mail"),
        (STORY + " https://t.co/{}", "aB3dE5fG7h", "Zx81kQ9wLm"),
        ("{}" + STORY, "", "RT @ferrydesk: "),
        (STORY + "{}", "", " #trams #transport"),
        (RUSSIAN.story + "\nПросмотров: {}", "41", "7"),
        ("{}，记者报道。" + CHINESE.story, "三月五日", "三月六日"),
        ("{} واس\n" + ARABIC, "الرياض 05 مارس 2026", "جدة 06 مارس 2026"),
    ],
    ids=lambda value: value[:12],
)
def test_another_byline_dateline_counter_or_contact_line_is_a_copy(title, layout, one, other):
    pair = (title, layout.format(one)), (title, layout.format(other))
    assert both_ways(*pair) <= {"near", "exact"}


def test_a_cut_or_moved_paragraph_is_a_copy_and_an_added_one_if_it_brings_nothing_new():
    first, second = (
        "On 3 March Harriet Marsh did not vote.",
        "On 5 March Desmond Okafor spoke at length about it.",
    )
    whole, cut = f"{STORY} {first} {second}", f"{STORY} {second}"
    assert (found(whole, cut), found(cut, whole)) == ("near", "addition")
    assert both_ways(f"{first} {STORY} {second}", f"{second} {STORY} {first}") == {"near"}
    assert found(STORY, f"{STORY} Airport trams were approved.") == "near"
    for news in ("It is not safe.", "The plan is withdrawn.", "Your disk is full."):
        assert found(STORY, f"{STORY}\n{news}") == "addition"
        assert found(STORY, f"{STORY}\n{news}", allow="addition") == "near"


def test_a_text_that_breaks_off_in_a_name_is_a_copy():
    assert both_ways(f"{STORY} So says Harriet", f"{STORY} So says Har…") == {"near"}
    assert both_ways(f"{STORY} It is in Nigeria", f"{STORY} It is in Niger") == {"name"}


def test_a_fact_is_found_in_a_moved_paragraph_and_beside_a_cut_one():
    fact = "The harbour bridge will close for {} weeks while its rusted cables are replaced."
    assert both_ways(f"{fact.format(3)} {STORY}", f"{STORY} {fact.format(5)}") == {"figure"}
    cut = f"{STORY} The fare will be 3 crowns. {ENGLISH.articles[0]} {ENGLISH.footer}"
    assert both_ways(cut, f"{STORY} The fare will be 5 crowns. {ENGLISH.footer}") == {"figure"}


@pytest.mark.parametrize("titled", [True, False])
@pytest.mark.parametrize(
    ("one", "other", "text"),
    [
        ("Storm watch for the coast", "Storm warning for the coast", STORY),
        ("Fennick enamel stock pot, teal", "Fennick enamel stock pot, ochre", STORY),
        ("Fennick enamel stock pot, size M", "Fennick enamel stock pot, size L", STORY),
        ("Senior tram engineer for the airport line", "Tram engineer for the airport line", STORY),
        (
            "Tram engineer, airport line - Northwick",
            "Tram engineer, airport line - Eastmere",
            STORY,
        ),
        ("Boil water notice for the coast", "Boil water notice for the coast lifted", STORY),
        ("Concert in the old town hall", "CANCELLED: Concert in the old town hall", STORY),
        ("Software Engineer, Routing Platform", "Software Engineer II, Routing Platform", STORY),
        ("Tram line costs 4 million", "Tram line costs 9 million", STORY),
        ("Куртка зимняя мужская, чёрная", "Куртка зимняя мужская, белая", RUSSIAN.story),
        ("市气象台发布大风预警", "市气象台发布暴雨预警", CHINESE.story),
        ("ประกาศเตือนพายุในเมืองตัวอย่าง", "ประกาศเตือนน้ำท่วมในเมืองตัวอย่าง", THAI.story),
    ],
    ids=lambda value: value[:40],
)
def test_the_word_that_a_headline_turns_on_is_news(one, other, text, titled):
    pair = [(line, text) if titled else f"{line}\n{text}" for line in (one, other)]
    assert both_ways(*pair, preset="news") <= {"headline", "term", "figure", "name"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Software Engineer, Routing Platform", "Lead Software Engineer, Routing Platform"),
        ("Software Engineer, Routing Platform", "Software Engineer, Routing Platform (Remote)"),
        ("Fennick Phone 12 handset in black", "Fennick Phone 12 Pro handset in black"),
        ("Warehouse Operative, Spring Shift", "Warehouse Operative, Weekend Shift"),
    ],
)
def test_a_name_in_the_title_counts_if_nothing_else_has_changed(one, other):
    assert both_ways((one, STORY), (other, STORY)) == {"headline"}


def test_a_short_title_names_its_item_however_the_text_was_reworded():
    other = STORY.replace(" the ", " that ", 6)
    assert both_ways(("Tram engineer", STORY), ("Senior tram engineer", other)) == {"headline"}


def test_a_headline_and_a_text_that_change_together_are_another_item():
    title = "Plans of the airport tram line and the high street"
    part = (f"{title} (drawings)", f"{STORY} This set has the drawings.")
    assert both_ways((title, STORY), part) == {"addition", "wording"}
    assert both_ways((title, STORY), (f"{title} (A3)", STORY)) == {"headline"}
    repeated = [(line, f"{line}\n{STORY}") for line in (title, f"New {title}")]
    assert both_ways(*repeated, preset="news") == {"near"}


@pytest.mark.parametrize(
    ("title", "endings", "text", "additions"),
    [
        ("Fennick enamel stock pot with a lid", ("", " (12 litres)"), STORY, ("", "")),
        ("A history of the airport tram line", ("", ", part 2"), STORY, ("", "")),
        ("Fennick enamel stock pot with a lid", ("", " (spares)"), STORY, ("", " Two knobs only.")),
        ("Fennick enamel stock pot with a lid", ("", " - spares"), STORY, ("", " Two knobs only.")),
        ("空港までの路面電車の計画図", ("", "（縮小版）"), JAPANESE, ("", "郵便でも届く。")),
        (
            "Набор для ремонта трамвая", ("", " и прицепа"), RUSSIAN.story,
            ("", " Он подходит и к прицепу."),
        ),
    ],
)  # fmt: skip
def test_a_title_that_gains_a_figure_or_a_note_names_a_variant(title, endings, text, additions):
    pair = [(title + ending, text + more) for ending, more in zip(endings, additions, strict=True)]
    assert both_ways(*pair) <= {"headline", "detail", "addition", "wording"}


@pytest.mark.parametrize(
    ("ending", "addition"),
    [
        (" (5 March 2026)", ""),
        (" (exclusive)", ""),
        (" (exclusive)", "\nReporting by Harriet Marsh"),
        (" - Sampleford Bugle", " Our newsletter comes out every morning."),
    ],
)
def test_a_title_that_gains_a_sites_stamp_is_a_copy_in_news(ending, addition):
    title = "Council approves airport tram line"
    assert both_ways((title, STORY), (title + ending, STORY + addition), preset="news") == {"near"}


TITLE = "Council approves airport tram line"


@pytest.mark.parametrize(
    "other",
    [
        f"{TITLE} (VIDEO)", f"BREAKING: {TITLE}", f"UPDATE 2-{TITLE}", f"{TITLE} | Sampleford Echo",
        "Council apporves airport tram line",
    ],
)  # fmt: skip
def test_a_labelled_headline_is_a_copy(other):
    assert both_ways((TITLE, STORY), (other, STORY)) == {"near"}


@pytest.mark.parametrize(
    "other",
    [
        "Airport tram line approved by council", "Council approves new tram line",
        "Green light at last", "Council approves airport tram route",
    ],
)  # fmt: skip
def test_a_reworded_headline_is_a_copy_in_news_alone(other):
    assert both_ways((TITLE, STORY), (other, STORY)) == {"wording"}
    assert both_ways((TITLE, STORY), (other, STORY), preset="news") == {"near"}


def test_the_end_of_a_title_is_no_sites_name_unless_it_says_so():
    assert both_ways((f"{TITLE} | Berlin", STORY), (f"{TITLE} | Munich", STORY)) == {"headline"}


@pytest.mark.parametrize(
    ("one", "other"),
    [("{} | Example Echo", "{} | Sampleford Bugle"), ("{} - Example Post", "{} - Sample Courier"),
     ("UPDATE 1-{}", "UPDATE 2-{}")],
)  # fmt: skip
def test_another_sites_name_or_another_label_is_a_copy(one, other):
    line = "Council approves airport tram line"
    assert both_ways((one.format(line), STORY), (other.format(line), STORY)) == {"near"}


@pytest.mark.parametrize(
    ("text", "corrected"),
    [
        (("Tram line", STORY), ("CORRECTED-Tram line", STORY)),
        (STORY, f"{STORY} (Corrects the day of the vote.)"),
        (RUSSIAN.story, f"Исправлено. {RUSSIAN.story}"),
        (CHINESE.story, f"（更正）{CHINESE.story}"),
        (ARABIC, f"تصحيح: {ARABIC}"),
    ],
    ids=["title", "note", "russian", "chinese", "arabic"],
)
def test_a_correction_is_kept_once(text, corrected):
    assert [v.difference or v.reason for v in verdicts(text, corrected, corrected)] == [
        "new", "correction", "exact",
    ]  # fmt: skip


QUOTED = "\n".join(f"> {line.strip()}" for line in ENGLISH.story.splitlines())


@pytest.mark.parametrize(
    "layout",
    [
        "{}\n\n" + QUOTED,
        "On Monday, Ann Lee wrote:\n" + QUOTED + "\n\n{}",
        "{}\n\n-----Original Message-----\nFrom: Ann Lee\n\n" + STORY,
        "{}\n\nFrom: Ann Lee\nSent: Monday\nTo: Bo Ray\nSubject: Trams\n\n" + STORY,
        "{}\n\nAm 02.03.2026 um 09:14 schrieb Ann Lee:\n\n" + STORY,
        "[quote]" + STORY + "[/quote]{}",
        '{}\n[QUOTE="Ann, post: 12"][quote=Bo]Well?[/quote]\n' + STORY + "\n[/QUOTE]",
    ],
    ids=["above", "below", "outlook", "headers alone", "attribution alone", "forum", "nested"],
)
def test_replies_are_kept_and_their_own_copies_are_not(layout):
    replies = [
        layout.format(own) for own in ("+1", "Call me today.", "同意", "What will it cost us?")
    ]
    again = f"{replies[-1]}\n-- \nYou get this because you are on the transport list."
    judged = verdicts(STORY, *replies, again, allow="addition")
    assert [v.difference or v.reason for v in judged] == ["new", *["reply"] * 4, "near"]
    assert found(replies[-1], STORY) == "reply"


def test_a_reply_below_a_message_is_no_footer_to_one_above_it():
    quoted = f"Quoting Ann Lee:\n{QUOTED}"
    assert both_ways(f"Good news at last.\n{quoted}", f"{quoted}\nIt will never be built.") == {
        "reply"
    }


def test_a_quote_tag_that_is_never_closed_marks_nothing():
    draft = f"[quote from the mayor to follow] {STORY}"
    assert both_ways(draft, f"Our series on transport goes on.\n{draft}", allow="addition") == {
        "near"
    }


def test_a_bare_forward_or_a_story_with_a_quotation_is_no_reply():
    assert found(STORY, f"Ann Lee wrote:\n{QUOTED}", allow="addition") == "near"
    quotation = ENGLISH.articles[0]
    assert both_ways(f"{STORY}\n> {quotation}", f"By Ann Lee\n{STORY}\n{quotation}") == {"near"}


@pytest.mark.parametrize(
    "line", ["From: Ann Lee\nSubject: Trams", "On 2 March 2026 the mayor wrote:"]
)
def test_its_own_headers_or_a_letter_make_no_reply_of_a_story(line):
    assert both_ways(f"{line}\n{STORY}", f"{line}\n{STORY}\nMore soon.", allow="addition") == {
        "near"
    }
    assert found(f"{line}\n{STORY}", f"{line}\nI doubt it.\n{QUOTED}") == "reply"


CAPTION = "The otters buy a boat today"


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("https://a.example/0411.png", "https://a.example/0412.png", "link"),
        ("https://a.example/watch?v=aB", "https://a.example/watch?v=Ab", "link"),
        ("https://a.example/p/1?utm_source=x&id=2", "http://www.A.example/p/1/?id=2#top", "exact"),
    ],
)
def test_a_short_caption_is_told_by_its_link(one, other, expected):
    assert both_ways(f"{CAPTION} {one}", f"{CAPTION} {other}") == {expected}
    assert both_ways(("", CAPTION, one), f"{CAPTION} {other}") == {expected}
    assert both_ways(f"{STORY} {one}", f"{STORY} {other}") == {expected}
    in_news = both_ways(f"{CAPTION} {one}", f"{CAPTION} {other}", preset="news")
    assert in_news == {"caption" if expected == "link" else expected}
    assert both_ways(CAPTION, f"{CAPTION} {other}") == {"near"}


def test_a_copy_is_found_among_any_number_of_one_caption():
    strips = [("", CAPTION, f"/strips/{number}.png") for number in range(200)]
    *firsts, again = verdicts(*strips, strips[3])
    assert {verdict.outcome for verdict in firsts} == {"clean"}
    assert again.reason == "exact"


def test_a_copy_of_a_kept_event_names_that_one_though_another_is_closer():
    alder, birch = within("en", "The depot is in {} and opens soon.", "Alder", "Birch")
    *_, kept, copy = verdicts(f"By Ann Lee\n{alder}", birch, f"By Ann Lee\n{birch}")
    assert (kept.reason, copy.reason, copy.original.similarity < 1) == ("differs", "near", True)


def test_an_original_that_only_lacks_the_fact_does_not_swallow_what_differs_from_a_closer_one():
    alder, birch, cut = within("en", "The depot is in {} and opens soon.", "Alder", "Birch", "")
    assert found(alder, f"Correction: {cut}", birch) == "name"


def test_the_rules_can_be_switched_off():
    pair = within("en", "It will cost {} in all.", "3", "5")
    assert both_ways(*pair, differences="ignore") == {"near"}


@pytest.mark.parametrize("seed", range(3))
def test_a_replaced_figure_is_found_among_harmless_edits(seed):
    rng, words = random.Random(seed), f"{STORY} {ENGLISH.footer}".split()
    for _ in range(100):
        at, other = rng.randrange(25, len(words) - 60), words.copy()
        for place in rng.sample(range(len(words)), 6):
            if (
                words[place].islower()
                and words[place].isalpha()
                and len(words[place]) > 5
                and abs(place - at) > 2
            ):
                other[place] = words[place][0] + "x" + words[place][1:]
        one, copy, news = (
            " ".join([*some[:at], figure, *some[at:]])
            for some, figure in ((words, "41"), (other, "41"), (other, "43"))
        )
        assert (found(one, copy), found(one, news)) in [("near", "figure"), ("exact", "figure")]


def test_one_figure_in_a_million_words():
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghij", k=6)) for _ in range(1_000_000)]
    one, other = (" ".join([*words[:600_000], n, *words[600_000:]]) for n in ("41", "43"))
    assert found(one, other.replace(" abc", " xyz")) == "figure"


def test_a_huge_title_and_a_phrase_repeated_before_a_huge_cut_take_linear_time():
    rng = random.Random(2)
    words = ["".join(rng.choices("abcdefghij", k=6)) for _ in range(400_000)]
    title = " ".join(words)
    assert found((title, STORY), (title.replace(" ab", " xy"), STORY)) == "wording"
    shared, phrase = " ".join(words[:300_000]), " ".join(words[299_990:300_000])
    assert found(title, f"{shared} {f'{phrase} x ' * 100_000}", preset="news") == "near"
