"""Words with a narrower, a wider or a negated relative. Model-written, and none is a word of the probes."""

_TABLE = """
    animal:dog,cat,horse,cow,sheep,goat,elephant,bull,puppy,monkey dog:poodle,terrier,beagle,collie,spaniel,retriever
    person:man,woman,boy,girl,lady,worker,player,chef,doctor,teacher,soldier child:toddler,baby,schoolboy,schoolgirl
    people:men,women,boys,girls,workers,tourists,students,soldiers vehicle:car,truck,bus,van,motorcycle,tractor,taxi
    car:sedan,limousine,jeep,convertible building:house,church,school,hotel,museum,library,castle,factory,hospital
    food:pizza,bread,cake,soup,meat,rice,pasta,cheese fruit:apple,banana,peach,mango beverage:beer,coffee,tea,wine,juice
    garment:shirt,jacket,coat,dress,sweater,skirt,vest hat:cap,beret,sombrero,fedora shoes:boots,sneakers,sandals
    sports:soccer,football,tennis,baseball,basketball,hockey,golf music:jazz,opera,reggae toy:doll,kite,frisbee
    book:novel,textbook,dictionary tree:oak,pine,maple,willow seat:chair,bench,stool,sofa,couch road:street,highway
    machine:computer,printer,robot,crane relative:sister,brother,uncle,mother
    mammal:lion,tiger,bear,rabbit,wolf,whale,deer,camel cat:kitten,tabby horse:pony,stallion,mare plant:fern,cactus,bush
    meal:dinner,lunch,breakfast meat:beef,pork,bacon,steak dessert:pie,pudding,cupcake snack:pretzel,cookie,cracker
    furniture:table,desk,bed,cabinet container:box,bottle,jar,basket,bowl bag:purse,backpack,suitcase
    clothing:jeans,pants,shorts jewelry:necklaces,earrings,bracelets aircraft:plane,helicopter,jet ball:volleyball
    device:phone,camera,laptop,microphone game:chess,poker,cards shop:bakery,bookstore,pharmacy
    athlete:runner,swimmer,cyclist,boxer,wrestler performer:singer,dancer,clown,juggler worker:farmer,miner,janitor
    official:senator,mayor,minister,governor scientist:chemist,physicist,biologist city:capital,metropolis
    document:letter,contract,treaty,report publication:newspaper,magazine,journal picture:portrait,selfie,mural
    event:party,parade,concert,wedding,festival competition:race,tournament,marathon crime:murder,theft,fraud,robbery
    disease:cancer,malaria,flu organization:company,charity,agency,bank money:cash,dollars,coins metal:steel,gold,iron
"""
KINDS = {kind: words.split(",") for kind, words in (entry.split(":") for entry in _TABLE.split())}
KIND_OF = {word: kind for kind, words in KINDS.items() for word in words}

_AFFIXES = {
    "un": """
        able acceptable aware certain comfortable common equal familiar friendly happy healthy helpful important
        interested interesting kind known likely lucky necessary pleasant popular reliable safe stable successful sure
        usual willing
    """,
    "in": "active adequate appropriate correct effective expensive significant visible",
    "im": "possible patient mature",
    "ir": "regular responsible",
    "dis": "loyal satisfied respectful organized connected obedient",
}
_FUL_OR_LESS = "care harm power hope pain thought meaning color fear"
AFFIXED = {word: prefix + word for prefix, words in _AFFIXES.items() for word in words.split()}
AFFIXED |= {f"{stem}ful": f"{stem}less" for stem in _FUL_OR_LESS.split()}
