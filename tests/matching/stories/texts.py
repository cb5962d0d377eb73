"""Invented news, and what others made of it."""

from tests.matching.helpers import story

HEADLINE = "Northwick orders six battery ferries for its island routes"
LEAD = """Northwick Harbour Trust has ordered six battery ferries from the Eastmere shipyard for 84
million crowns, the trust announced on Tuesday. The vessels will replace a diesel fleet that has
served the outer islands since 1988."""
MIDDLE = """Each ferry carries 350 passengers and 40 vehicles, and recharges in twelve minutes while
it unloads at the quay. The first is due in spring 2029, and the others follow at intervals of four
months. Engineers expect the change to lower running costs by a third, since the motors have few
moving parts and electricity is cheaper than marine fuel."""
END = """"Islanders have waited long enough for a crossing that is quiet and reliable," said Ingrid
Halloran, who chairs the trust. Fares will stay as they are until the whole fleet is in service. The
regional government pays half of the price, and a loan from Coastal Savings covers the remainder.
The old boats will be offered to museums or sold for scrap."""
RELEASE = f"{LEAD}\n{MIDDLE}\n{END}"

REWRITE = """The outer islands are getting new boats. On Tuesday, Northwick Harbour Trust announced
an 84 million crown order with the Eastmere shipyard for six battery ferries, which take over from
the diesel fleet in use since 1988. There is room aboard for 350 passengers and 40 vehicles, and a
recharge at the quay takes twelve minutes. Delivery begins in spring 2029, with another boat every
four months. Running costs should shrink by a third, engineers say, because electricity beats marine
fuel on price. Ingrid Halloran, the trust's chair, promised islanders a quiet and reliable crossing,
with fares frozen until the whole fleet has arrived. Half the bill goes to the regional government
and the rest is borrowed from Coastal Savings. Museums may have the old boats; otherwise they become
scrap."""
SIMPLE_REWRITE = """Northwick Harbour Trust is buying six battery ferries. The Eastmere shipyard
will build them for 84 million crowns. They replace a diesel fleet from 1988. One ferry holds 350
passengers and 40 vehicles. It recharges in twelve minutes at the quay. The first boat comes in
spring 2029. Engineers think running costs will be a third lower, because electricity is cheaper.
Ingrid Halloran of the trust says islanders want a quiet, reliable crossing. Fares stay the same for
now. The regional government pays half, and Coastal Savings lends the rest."""

BACKGROUND = """The order ends a dispute that began in 2019, when the Saltby ferry Marguerite lost
power off Gannet Rock and drifted for five hours with 112 people aboard. An inquiry under Judge
Oswald Brandt blamed worn engines, and the Islands Council, led by Petra Lindqvist, then demanded
replacements. Rival bids came from Westfold Marine and Dunmore Boatworks, whose director, Callum
Achebe, says that he may appeal. Charging towers will be built at Skerry, Holm and Little Tarn by
Voltline, whose contract is worth another 17 million. Fishermen in Kingsport have asked the Maritime
Agency to check that the cables keep clear of their scallop grounds, and a survey is promised for
October. Professor Amara Whitlock of Coastland University, who studies shipping, thinks that
neighbouring counties are watching closely, because several operate similar ageing vessels."""
CONDENSED = """Farewell To Filthy Smoke As Islanders Hail Stunning Electric Revolution
In a sensational coup, Northwick Harbour Trust has snapped up six battery ferries from the Eastmere
shipyard for an eye-watering 84m crowns, dooming a wheezing diesel fleet! These futuristic marvels
whisk 350 passengers and 40 vehicles over the waves, then recharge in a breathtaking twelve minutes.
Come spring 2029, running costs should tumble by a third, delighted engineers reveal, as electricity
trounces marine fuel. Islanders will finally enjoy a quiet, reliable crossing, gushes Ingrid
Halloran, and better still, fares are frozen. The regional government coughs up half of the price,
while museums scramble to rescue the old boats from scrap."""

FOLLOW_UP = """Welders at the Eastmere shipyard walked out on Friday over a pay offer of 2 per cent,
putting the island ferries in doubt. Their union, led by Tomas Reyes, says that 410 members voted to
strike until March, and the minister, Clara Voss, has called both sides to Kingsport for talks.
Northwick Harbour Trust has ordered six battery ferries from the Eastmere shipyard for 84 million
crowns. The first is due in spring 2029."""
SAME_TEMPLATE = (
    RELEASE.replace("Northwick", "Saltby")
    .replace("Eastmere", "Westfold")
    .replace("84", "51")
    .replace("1988", "1994")
    .replace("350", "220")
    .replace("2029", "2031")
    .replace("Ingrid\nHalloran", "Peter Okafor")
    .replace(MIDDLE[-170:], " Tickets go on sale a month ahead.")
)

GERMAN = """Der Stadtrat von Nordwick hat am Dienstag eine neue Straßenbahn zum Flughafen
beschlossen und damit einen langen Streit über die Strecke beendet. Der Bau beginnt im Frühjahr und
soll vier Jahre dauern. Die Linie erhält zwölf Haltestellen, und die Bahnen fahren zur Hauptzeit
alle sechs Minuten. Die Händler an der Hauptstraße fürchten, dass die Baustelle ihre Kunden
vertreibt. Ihnen wurden niedrigere Abgaben versprochen, bis die Gleise liegen. Das Land trägt zwei
Drittel der Kosten von 310 Millionen Euro, den Rest deckt eine Gebühr auf Parkplätze. Die Gegner
hielten Schnellbusse für billiger, doch Bürgermeisterin Anke Feld erwiderte, nur die Schiene
bewältige den Andrang."""
GERMAN_REWRITE = """Nach jahrelanger Debatte ist die Entscheidung gefallen: Nordwick bekommt eine
Straßenbahn zum Flughafen, so der Beschluss im Stadtrat am Dienstag. Die Arbeiten an der Strecke
starten im Frühjahr und dauern vier Jahre. Geplant sind zwölf Haltestellen und ein Takt von sechs
Minuten. Weil die Geschäfte an der Hauptstraße um ihre Kunden fürchten, zahlen sie niedrigere
Abgaben, bis die Gleise verlegt sind. Zwei Drittel der Kosten von 310 Millionen Euro übernimmt das
Land, für die übrige Summe sorgt eine Gebühr auf Parkplätze. Kritiker nannten Schnellbusse billiger.
Bürgermeisterin Anke Feld hält dagegen allein die Schiene dem Andrang für gewachsen."""

# Of the stories in tests/matching/rules/stories.py.
RUSSIAN_REWRITE = """Трамвайной линии до аэропорта быть: во вторник городской совет одобрил её
строительство, и десятилетний спор окончен. Работы стартуют следующей весной и продлятся четыре
года. Остановок будет двенадцать, а в часы пик вагоны пойдут каждые шесть минут. Владельцы магазинов
боятся потерять покупателей, поэтому им снизят налоги, пока не уложат рельсы. Две трети расходов
оплатит область, остальное соберут за парковку."""
CHINESE_REWRITE = (
    "通往机场的电车新线周二获市议会批准，十年的走向之争就此落幕。明年春天动工，工期预计四年。这条线共有"
    "十二个车站，高峰期每六分钟发车。由于担心施工影响客源，沿街商户在铺轨完成前可以少缴税。三分之二的"
    "费用由省里出，剩下的靠停车附加费。反对者主张快速巴士更省钱，市长却说，等第二航站楼启用，唯有轨道"
    "能应付客流。本月图书馆将展出规划图，欢迎居民对站台设计和绿化提意见。"
)
THAI_REWRITE = (
    "รถรางสายใหม่ไปสนามบินผ่านความเห็นชอบของสภาเมืองแล้วในวันอังคาร ปิดฉากการถกเถียงเรื่องเส้นทางที่ยืดเยื้อสิบปี "
    "งานก่อสร้างกำหนดเริ่มต้นปีหน้า กินเวลาสี่ปี มีทั้งหมดสิบสองป้าย และในช่วงเร่งด่วนจะวิ่งทุกหกนาที "
    "ร้านค้าริมถนนใหญ่ซึ่งกลัวเสียลูกค้าจะได้ลดภาษีไปจนกว่าวางรางเสร็จ "
    "ค่าใช้จ่ายสองในสามเป็นของจังหวัด ส่วนที่เหลือเก็บจากค่าจอดรถ แม้ฝ่ายค้านแย้งว่ารถด่วนพิเศษประหยัดกว่า "
    "นายกเทศมนตรียืนยันว่าระบบรางเท่านั้นที่รับมืออาคารผู้โดยสารหลังที่สองได้"
)


def reworded(text, places, seed):
    """With other invented words at these places."""
    words = text.split()
    for place, word in zip(places, story(seed, len(words)).split(), strict=False):
        words[place] = word
    return " ".join(words)
