"""The words by which headings are known. Each pattern is matched against `headings.words`."""

CORROSION = r"corro[sz]\w*|korro[sz]\w*|corrater|\bcorr\b|корроз|腐蚀|腐蝕|腐食|부식"
RATE_WORD = r"rate|speed|veloc|vitesse|taxa|tasa|taux|geschwindigkeit|скорост|速|率|속도"
# These name a rate without the word corrosion.
RATE_SIGNS = r"\blpr\b|\bmpy\b|\bmmpy\b|\b[vr] ?corr?\b|penetration rate|abtragsrate|loss rate"
# These may name a rate, but count only where nothing better does.
RATE_HINTS = r"\bcr\b|^rate( \d+)?$|^(er )?probe( \w{1,2})?$|^(measured|actual) rate$"
METAL_LOSS = r"(metal|thickness|wall) loss|corro\w* (depth|loss)|^corro\w*( \d+)?$|cumul"
PITTING = r"imbalance|\bimb\b|\bpitting|\bpit (index|tendency|factor)"
DOSE = (
    r"inhib|\binh\b|\bdos(e|ed|age|ing|is)\b|dosier|\bfeed\b|inject|biocide|ингибитор|缓蚀剂|加药"
    r"|schutzmittel|treatment|additive|chemical|anti ?corro|corro\w* (control|prevent)"
    r"|pump (speed|rate|stroke|output)"
)
# A column with one of these words is about the rate, or resembles one, but does not measure it.
NOT_THE_RATE = (
    r"limit|target|alarm|set ?point|\bsp\b|threshold|allow|design|predict|forecast|expected"
    r"|\bmodel|simulat|\bblank\b|uninhibited|\b(std|sd|stdev|dev|deviation|error|err|uncertainty)\b"
    r"|\b(log|ln|lg)\b|index|class|categ|rating|severity|status|state|\btype\b|\bform\b|level\b"
    r"|ratio\b|reduction|rain|precipit|evapor|subsid|deposit"
)
# These are conditions, though their names hold the word corrosion.
CONDITION = (
    r"\btemp|\btime\b|duration|period|\bdays?\b|medi(um|a)|environment|solution|\bflow|\bph\b"
    r"|温度|时间|時間|介质"
)
# Corrosion causes these, so a model that took one for a cause would mislead.
EFFECTS = (
    r"\b[ije] ?corr?\b|corro\w* (current|potential|product)|\bocp\b|open circuit|tafel"
    r"|^(?!.*\b(applied|ac|dc|stray|cp|impressed)\b).*current dens|galvanic current"
    r"|polari[sz]ation res|charge transfer|^r ?(p|ct)\b|^(b|beta|β) ?[ac]\b|^c ?dl$"
    r"|efficien|\beff\b|eficien|effizienz|^[ip] ?e\b|\bie\b|^(η|θ|eta|theta)\b|coverage"
    r"|^(percent |pct )?(inhibition|protection)( (rate|pct|percent|degree))?$"
    r"|(mass|weight|wt|metal|material|wall|thickness|section) ?(loss|lost|gain|change)"
    r"|^loss$|loss (of|in) "
    r"|^(δ|delta) ?[mw]\b|^(final|end) (mass|weight|wt)|(mass|weight|wt) (after|final)"
    r"|massenverlust|gewichtsverlust|perdida|perte de|\bpit(s|ting)?\b(?! resistance)|penetration"
    r"|locali[sz]ed (attack|corro)"
    r"|imbalance|remaining (wall|thick|life)|\brust|(hydrogen|h 2) (evol|flux|volume)"
    r"|失重|缓蚀率|缓蚀效率|效率|点蚀|孔食|电流密度|腐蚀电|потеря массы|защит|ток корроз"
)
# In water these metals come from the pipe. In a table of alloys their symbols are a composition.
DISSOLVED_METALS = (
    r"\b(iron|ferrous|ferric|copper|manganese|eisen|kupfer|hierro|cobre|ferro|fer)\b"
    r"|железо|медь|铁|铜|鉄|銅"
)
METAL_SYMBOLS = r"\b(fe|cu|mn)\b"
METALS = {
    "copper_alloy": r"\bcu\b|copper|brass|admiralty|\badm\b|\bcda\b|cuni|kupfer|cobre|yellow|铜",
    "carbon_steel": r"^(?!.*(stainless|galv)).*(\b([mc]s|fe|10[12]\d)\b|steel|stahl|acero|钢)",
}

# These are tried in this order.
KINDS = {
    "orp": r"\borp\b|redox|овп|氧化还原",
    "ph": r"\bph\b|ph[值値]|\bрн\b",
    "chlorine": r"chlorine|\bcl 2\b|\bfrc\b|\bfac\b|\bcloro\b|free cl\b|余氯|残留塩素",
    "chloride": r"chloride?s?\b|cloruro|\bcl\b|хлорид|氯离子|氯化物|塩化物|염화물",
    "makeup_conductivity": r"(?=.*(make ?up|\bmu\b)).*(conductiv|\bcond\b)",
    "conductivity": r"conductiv|\bcond\b|leitf|проводимост|电导|導電率|伝導率|전도도",
    "calcium_hardness": r"(calcium|\bca\b) (hard|h\b|.*ca co 3)|hardness (calcium|ca\b)|^cah$|钙硬",
    "alkalinity": r"^(?!p |phenol).*(alkalin|alcalin|\bm? ?alk\b)|碱度|щелочност",
    "tds": r"\btds\b|dissolved solids",
    "sulfate": r"sul(f|ph)at(?!e reduc)|\bso 4\b|сульфат|硫酸根",
    "co2_pressure": r"\bp? ?co 2\b",
    "total_pressure": r"total pressure",
    "temperature": r"\btemp|^t[it] \d|^t$|температур|温度|水温|온도|θερμοκρ",
    "velocity": r"veloc|flow speed|流速",
    "flow": r"flow|caudal|durchfluss|^f[it] \d|расход|流量",
    "duration": r"duration|exposure|immersion|^(test )?(time|days|hours|years)$|时间|時間",
    "inhibitor": (
        r"inhibit[oe]|inhibidor|\binh\b|\bptsa\b|tracer|trasar|azole|\b[bt]ta\b|molybdate"
        r"|schutzmittel|phosphonate|ингибитор|缓蚀剂"
    ),
    "chromium": r"chromium|^cr$",
    "running": r"running|in service|\b(pump|fan)\b.*\b(on|run|status|state)\b",
    "maintenance": r"maint",
    "material": r"material|steel|alloy|grade|^metal(lurgy)?$|材料|材质|материал|сталь",
}
DEPOSITED = r"deposition|\bmg m 2\b"  # Salt that falls from the air is no concentration.
WALL = r"wall|^(measured |pipe |ut )?thickness"  # In a circuit's readings, corrosion thins it.

OPEN_LOOP = r"^(?!.*closed).*(\btower\b|kuhlturm|\btorre\b|冷却塔)"

_MASS = r"(?=.*\b(mass|weight|wt|[mw])\b).*\b({})\b"
PLANT_WORDS = (
    "tower|ct|cw|cws|plant|site|system|loop|circuit|unit|train|line|station|chiller|boiler|well"
    "|cooler|basin|turm|kuhlturm|anlage|kreislauf|torre|planta|tour"
)
ROLES = {
    "time": r"time|date|stamp|fecha|hora|zeit|datum|^ts$|^day$|дата|время|日期|时间|日時|時刻",
    "clock": r"^((local|sample|utc|gmt) )?(time|(uhr)?zeit|tid|aika|hhmm)( (utc|gmt|local))?$",
    "sampled": r"sampl|collect|taken|measur|probenahme|muestreo",
    "processed": r"report|receiv|analy[sz]|enter|approv|print|export|creat|updat|modif|insert|load",
    "year": r"^(year|yr|yyyy|jahr|ano|annee|anno|год|年)$",
    "month": r"^(month|mon?|mm|monat|mes|mois|mese|месяц|月)$",
    "day": r"^(day|dy|dd|day of month|tag|dia|jour|giorno|день|日)$",
    "hour": r"^(hour|hr|hh|stunde|hora|heure|ora|час|时|時)$",
    "minute": r"^(minute|min|mi|mn|mm|minuto|минута|分)$",
    "analyte": (
        r"analy(te|sis)( name)?$|paramet|determinand|characteristic|constituent|component|property"
        r"|^test( name)?$|measurement( name| type)?$|metric|substance|показатель|项目"
    ),
    "tag": r"tag|variable|\bvar\b|item|sensor|signal|channel|messstelle",
    "name": r"name|point",
    "value": r"value|^val$|result|reading|valor|valeur|wert|^v$|concentration$|значение|结果|数值",
    "quality": r"qualit|calidad|validity|status|flag|^q$",
    "qualifier": r"qualif|prefix|operator|\bsign\b|censor|remark code|modifier",
    "unit": r"\b(units?|uom|eu)( (code|name|of measure\w*))?$|einheit|unidad|unite|единиц|单位",
    "description": r"descr",
    "plant": (
        rf"^(\w+ )?({PLANT_WORDS}|location|point|asset|facility|equipment|controller|device|logger"
        r"|stream|standort|ort|ubicacion|sitio)( (id|name|no|nr|number|code|identifier))?$"
        r"|объект|地点|采样点|系统"
    ),
    "counter": (
        r"^(record|index|idx|row|line|no|nr|n|num|number|fold|unnamed.*|replicate|rep|seq\w*|)$"
        r"|^(s|sl|sr|serial|lfd|row|record|entry|item|obs|exp\w*|trial|case) ?(n|no|nr|num\w*|id)$"
        r"|\bserial\b|^(entry|obs|trial|no п п|п п|номер|序号|编号|序號|番号|번호|순번)$"
        r"|\b(qual|quality|flag)$"
    ),
    "remark": r"note|comment|remark|operator|technician|analyst|备注|примечан",
    "judgement": r"^(condition|status|severity|risk|class|rating|result|ref|reference|doi)$",
    "id": r"^(coupon|specimen|sample|run|test|lab)( (id|no|nr|number|name))?$|^id$",
    "group": r"^(group|condition)( id)?$",
    "before": _MASS.format("before|initial|start|original|0"),
    "after": _MASS.format("after|final|end|1"),
    "start": r"\bin\b|install|insert|start|\bfrom\b",
    "end": r"\bout\b|remov|retriev|pull|\bend|\bto\b",
    "blank": r"blank",
    "loss": r"(mass|weight|wt) loss",
    "area": r"\barea\b",
    "length": r"length",
    "width": r"width",
    "thickness": r"thick",
    "hole": r"\bhole\b",
    "density": r"density",
}
# A file's name may hold these without saying which plant it is of.
NO_PLANT = (
    r"data|daten|datos|export\w*|extract|dump|file|sheet|table|book|copy|kopie|final|rev|version"
    r"|logs?|logger|trends?|reports?|results?|readings?|values?|samples?|history|historian|scada"
    r"|dcs|plc|controller|online|sensors?|probes?|corros\w+|rates?|lab\w*|lims|chem\w*|water"
    r"|analys\w+|coupons?|weather|cooling|towers?|plant|site|system|loop|circuit|process|raw|all"
    r"|tests?|service|operators?|rounds|manual|grab|bench|wet|quality|measure\w+|monitor\w*|field"
    r"|nalco|trasar|walchem|aquatrac|prominent|wincc|wonderware|ignition|aspen|hach|lpr|corrater"
    r"|wide|long|tags?|labor|实验室|化验|数据"
    r"|(hour|dai|week|month|quarter|year)\w*|days?|part|batch|first|second|third|last|next|half"
    r"|old\w*|new\w*|earl\w+|late\w*|before|after|recent|current|previous|archive|backup|and|the"
    r"|from|until|utf|csv|txt|xlsx?|unicode|excel|spring|summer|autumn|fall|winter|one|two|three"
    r"|jan(uar\w*)?|feb(ruar\w*)?|mar(ch|z)?|apr(il)?|ma[yi]|jun[ei]?|jul[yi]?|aug(ust)?"
    r"|sept?(ember)?|o[ck]t(ober)?|nov(ember)?|de[cz](ember)?"
)
