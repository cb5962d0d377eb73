"""An invented site in several scripts: its footer, two short articles, and a longer story."""

from typing import NamedTuple


class Site(NamedTuple):
    footer: str
    headlines: tuple[str, str]
    articles: tuple[str, str]
    story: str
    story_headlines: tuple[str, str]
    bylines: tuple[str, str]
    sign_offs: tuple[str, str]


ENGLISH = Site(
    footer="""About the Exampleton Regional Transit Authority. The authority plans, builds and runs
    public transport for the city and its eleven neighbouring parishes. It is governed by a board
    of nine members, who meet in public on the first Monday of each month. Minutes, budgets and
    annual reports are available from the records office on request. Journalists may reach the
    press desk on weekdays between eight and six, or leave a message at any other hour. Passengers
    with questions about lost property, accessibility or refunds should contact customer services,
    whose counter is in the central station. This message may contain statements about the future,
    which rest on assumptions that could prove wrong, and we undertake no duty to revise them. You
    receive it because you joined our mailing list. To leave, follow the link in your account
    settings. We never sell personal details, and our privacy notice explains how long we keep
    them. Photographs may be reproduced free of charge with a credit. All other rights are
    reserved. Please consider the environment before printing this page, and recycle it when you
    have finished reading.""",
    headlines=("Harbour bridge closes for repairs", "Students travel free this summer"),
    articles=(
        "The harbour bridge closes on Friday for repairs to its rusted cables, and buses will "
        "be diverted through the tunnel until engineers finish in late October.",
        "Students under twenty travel free this summer, after councillors agreed to spend last "
        "year's surplus on a trial that begins when schools break up.",
    ),
    story="""The city council approved a new tram line to the airport on Tuesday, ending a decade
    of argument over its route. Construction starts next spring and should take four years. The
    line will have twelve stops, and trams will run every six minutes at peak times. Shop owners
    along the high street fear that the works will keep customers away, and have been promised
    lower rates until the tracks are laid. The regional government pays two thirds of the cost,
    and a levy on parking covers the rest. Opponents said that express buses would have done the
    same job for far less, but the mayor answered that only rails could carry the crowds expected
    once the second terminal opens. A public exhibition of the plans runs at the library all month,
    where residents can comment on the design of the stops and the planting along the route.""",
    story_headlines=("Council approves airport tram line", "Green light at last for rail link"),
    bylines=(
        "By our transport correspondent\nEXAMPLETON, March 5 (Example Wire) -",
        "From the city desk, with agency reports\nSAMPLEFORD, Wednesday 6 March:",
    ),
    sign_offs=(
        "Reporting by the metro team; editing by the night desk.",
        "Subscribe to the Sampleford Courier for more local news every morning.",
    ),
)

RUSSIAN = Site(
    footer="""Управление транспорта города Примерска планирует и обслуживает городские маршруты.
    Совет управления собирается в первый понедельник каждого месяца, заседания открыты для всех.
    Протоколы, бюджеты и годовые отчёты можно получить в архиве по письменному запросу. Пресс-служба
    отвечает журналистам по будням с восьми до шести. По вопросам забытых вещей и возврата билетов
    обращайтесь в справочное окно центрального вокзала. Вы получили это письмо, потому что
    подписались на нашу рассылку, отказаться от неё можно в личном кабинете. Мы не передаём
    персональные данные третьим лицам и храним их не дольше трёх лет. Фотографии разрешено
    использовать бесплатно со ссылкой на источник, остальные права защищены законом. Мнение авторов
    колонок может не совпадать с позицией редакции. Пожалуйста, подумайте о природе, прежде чем
    печатать эту страницу.""",
    headlines=("Портовый мост закроют на ремонт", "Студенты летом поедут без оплаты"),
    articles=(
        "Портовый мост закроют в пятницу на ремонт проржавевших тросов, автобусы до конца "
        "октября пустят в объезд через тоннель.",
        "Студенты младше двадцати этим летом поедут без оплаты: депутаты решили потратить "
        "прошлогодний излишек на эксперимент.",
    ),
    story="""Городской совет во вторник одобрил строительство трамвайной линии до аэропорта,
    завершив десятилетний спор о её трассе. Работы начнутся следующей весной и займут четыре года.
    На линии будет двенадцать остановок, в часы пик вагоны пойдут каждые шесть минут. Владельцы
    магазинов на главной улице опасаются потерять покупателей, им обещаны налоговые льготы. Две
    трети расходов берёт на себя область, остальное покроет сбор за парковку. Противники проекта
    считают, что экспрессы обошлись бы гораздо дешевле, но мэр ответил, что после открытия второго
    терминала с потоком пассажиров справятся только рельсы. Выставка чертежей весь месяц работает
    в библиотеке, где жители могут оставить замечания об облике павильонов и озеленении.""",
    story_headlines=("Совет одобрил трамвайную линию в аэропорт", "Зелёный свет большой стройке"),
    bylines=("ПРИМЕРСК, 5 марта. Наш корреспондент.", "Отдел новостей, Образцово, среда."),
    sign_offs=("Подписывайтесь на наш канал.", "Прислать новость можно через бота редакции."),
)

CHINESE = Site(
    footer="示例市交通管理局负责规划和运营本市及周边地区的公共交通。理事会由九名成员组成，每月第一个"
    "星期一公开举行会议。会议记录、预算和年度报告可向档案室索取。记者可在工作日八点至六点联系新闻处，"
    "其他时间请留言。有关失物招领、无障碍设施或退票的问题，请到中央车站服务台咨询。您收到本邮件是因为"
    "订阅了我们的通讯，如需退订请进入账户设置。我们绝不出售个人资料，保存期限详见隐私声明。图片注明"
    "来源即可转载，其余权利均予保留。专栏作者的观点不代表本局立场。打印之前请考虑环境保护。",
    headlines=("港湾大桥封闭维修", "学生暑假免费乘坐"),
    articles=(
        "港湾大桥将于周五封闭，维修锈蚀的钢缆，十月底完工前巴士改经海底隧道绕行。",
        "二十岁以下学生今年暑假可免费乘坐，此项试验动用去年盈余，放假当天开始。",
    ),
    story="市议会周二批准修建通往机场的电车新线，结束了长达十年的走向之争。工程将于明年春天开工，预计"
    "耗时四年。全线设十二个车站，高峰期每六分钟一班。沿街商户担心施工影响生意，已获承诺在铺轨完成前"
    "减税。省政府承担三分之二的费用，其余来自停车附加费。反对者认为快速巴士便宜得多，市长则回应说，"
    "第二航站楼启用后只有轨道才能应付客流。规划图本月在图书馆展出，居民可就站台设计和沿线绿化提出意见。",
    story_headlines=("议会批准机场电车线", "十载悬案终于落定"),
    bylines=("示例社三月五日电（交通记者）", "本报综合消息，星期三："),
    sign_offs=("责任编辑：夜班组", "欢迎关注样本晚报公众号"),
)

THAI = Site(
    footer="องค์การขนส่งเมืองตัวอย่างมีหน้าที่วางแผนและให้บริการขนส่งสาธารณะ คณะกรรมการประชุมทุกวันจันทร์แรกของเดือน "
    "ประชาชนขอดูรายงานการประชุมและงบประมาณได้ที่ห้องเอกสาร ผู้สื่อข่าวติดต่อฝ่ายประชาสัมพันธ์ได้ในเวลาราชการ "
    "หากลืมสิ่งของหรือต้องการคืนตั๋วโปรดสอบถามที่สถานีกลาง ท่านได้รับจดหมายนี้เพราะสมัครรับข่าวสารไว้ "
    "และยกเลิกได้ที่หน้าบัญชีผู้ใช้ เราไม่ขายข้อมูลส่วนบุคคลและเก็บรักษาไว้ไม่เกินสามปี "
    "อนุญาตให้นำภาพไปเผยแพร่โดยระบุแหล่งที่มา สงวนลิขสิทธิ์ในส่วนอื่นทั้งหมด "
    "ความเห็นของผู้เขียนไม่จำเป็นต้องตรงกับกองบรรณาธิการ กรุณาคำนึงถึงสิ่งแวดล้อมก่อนพิมพ์หน้านี้",
    headlines=("ปิดสะพานท่าเรือเพื่อซ่อมแซม", "นักศึกษานั่งรถฟรีตลอดฤดูร้อน"),
    articles=(
        "จะปิดสะพานท่าเรือตั้งแต่ศุกร์หน้าเพื่อซ่อมแซมสายเคเบิลที่ขึ้นสนิม รถเมล์ต้องอ้อมไปทางอุโมงค์จนถึงปลายตุลาคม",
        "นักศึกษาอายุต่ำกว่ายี่สิบนั่งรถฟรีตลอดฤดูร้อน หลังสภาตกลงใช้เงินเหลือจ่ายมาทดลองโครงการช่วงปิดภาคเรียน",
    ),
    story="สภาเมืองอนุมัติรถรางสายใหม่ไปสนามบินเมื่อวันอังคาร หลังถกเถียงเรื่องเส้นทางมานานสิบปี "
    "การก่อสร้างจะเริ่มต้นปีหน้าและใช้เวลาสี่ปี ตลอดสายมีสิบสองป้าย ช่วงเร่งด่วนออกทุกหกนาที "
    "เจ้าของร้านค้าริมถนนใหญ่กังวลว่าลูกค้าจะหายไป จึงได้รับสัญญาว่าจะลดภาษีให้จนกว่าวางรางเสร็จ "
    "จังหวัดออกค่าใช้จ่ายสองในสาม ที่เหลือมาจากค่าจอดรถ ฝ่ายค้านเห็นว่ารถด่วนพิเศษถูกกว่ามาก "
    "แต่นายกเทศมนตรีตอบว่าเมื่ออาคารผู้โดยสารหลังที่สองเปิดแล้วมีเพียงระบบรางที่รองรับไหว "
    "แบบแปลนจัดแสดงอยู่ที่ห้องสมุดตลอดเดือนนี้",
    story_headlines=("สภาเมืองอนุมัติรถรางไปสนามบิน", "ไฟเขียวโครงการยักษ์"),
    bylines=("โดยทีมข่าวคมนาคม 5 มีนาคม", "สำนักข่าวตัวอย่างรายงานวันพุธ"),
    sign_offs=("เรียบเรียงโดยโต๊ะข่าวภาคค่ำ", "กดติดตามเพื่อรับข่าวทุกเช้า"),
)

SITES = {"english": ENGLISH, "russian": RUSSIAN, "chinese": CHINESE, "thai": THAI}
