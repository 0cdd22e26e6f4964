"""What people call each exchange. The library has only their codes. A city's main exchange comes first."""

_TABLE = """
XNYS New York: New York Stock Exchange
IEPA New York: ICE Futures U.S.
CMES Chicago: Chicago Mercantile Exchange
XCBF Chicago: Cboe Futures Exchange
XTSE Toronto: Toronto Stock Exchange
XMEX Mexico City: Mexican Stock Exchange
XBDA Hamilton: Bermuda Stock Exchange
BVMF São Paulo: B3 (Brasil Bolsa Balcão)
XBOG Bogotá: Colombia Stock Exchange
XBUE Buenos Aires: Buenos Aires Stock Exchange
XLIM Lima: Lima Stock Exchange
XSGO Santiago: Santiago Stock Exchange
XLON London: London Stock Exchange
XFRA Frankfurt: Frankfurt Stock Exchange
XETR Frankfurt: Xetra
XEUR Frankfurt: Eurex
XDUS Düsseldorf: Düsseldorf Stock Exchange
XHAM Hamburg: Hamburg Stock Exchange
XSTU Stuttgart: Stuttgart Stock Exchange
XEEE Leipzig: European Energy Exchange
XAMS Amsterdam: Euronext Amsterdam
XBRU Brussels: Euronext Brussels
XDUB Dublin: Euronext Dublin
XLIS Lisbon: Euronext Lisbon
XPAR Paris: Euronext Paris
XMIL Milan: Borsa Italiana
XMAD Madrid: Madrid Stock Exchange
XLUX Luxembourg: Luxembourg Stock Exchange
XSWX Zurich: SIX Swiss Exchange
XWBO Vienna: Vienna Stock Exchange
XOSL Oslo: Oslo Stock Exchange
XCSE Copenhagen: Nasdaq Copenhagen
XHEL Helsinki: Nasdaq Helsinki
XICE Reykjavik: Nasdaq Iceland
XSTO Stockholm: Nasdaq Stockholm
XRIS Riga: Nasdaq Riga
XTAL Tallinn: Nasdaq Tallinn
XLIT Vilnius: Nasdaq Vilnius
XWAR Warsaw: Warsaw Stock Exchange
XPRA Prague: Prague Stock Exchange
XBRA Bratislava: Bratislava Stock Exchange
XBUD Budapest: Budapest Stock Exchange
XLJU Ljubljana: Ljubljana Stock Exchange
XZAG Zagreb: Zagreb Stock Exchange
XBEL Belgrade: Belgrade Stock Exchange
XBSE Bucharest: Bucharest Stock Exchange
ASEX Athens: Athens Stock Exchange
XCYS Nicosia: Cyprus Stock Exchange
XIST Istanbul: Borsa Istanbul
XMOS Moscow: Moscow Exchange
XTAE Tel Aviv: Tel Aviv Stock Exchange
XSAU Riyadh: Saudi Exchange (Tadawul)
XDFM Dubai: Dubai Financial Market
XJSE Johannesburg: Johannesburg Stock Exchange
AIXK Astana: Astana International Exchange
XKAR Karachi: Pakistan Stock Exchange
XBOM Mumbai: Bombay Stock Exchange
XBKK Bangkok: Stock Exchange of Thailand
XKLS Kuala Lumpur: Bursa Malaysia
XSES Singapore: Singapore Exchange
XIDX Jakarta: Indonesia Stock Exchange
XPHS Manila: Philippine Stock Exchange
XHKG Hong Kong: Hong Kong Stock Exchange
XSHG Shanghai: Shanghai Stock Exchange
XTAI Taipei: Taiwan Stock Exchange
XKRX Seoul: Korea Exchange
XTKS Tokyo: Tokyo Stock Exchange
XASX Sydney: Australian Securities Exchange
XNZE Wellington: New Zealand Exchange
us_futures : US futures, all venues as one
24/5 : Round the clock, Monday to Friday
24/7 : Round the clock, every day
"""

_ROWS = [(code, *rest.split(": ")) for code, rest in (line.split(" ", 1) for line in _TABLE.strip().splitlines())]
CITIES = {code: city for code, city, _ in _ROWS if city}
NAMES = {code: name for code, _, name in _ROWS}
ROUND_THE_CLOCK = ("24/5", "24/7")
