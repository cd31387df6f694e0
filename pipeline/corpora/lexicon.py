"""The words of the synthetic corpus. Common words are few; rare nouns and names are many."""

from typing import NamedTuple


class Noun(NamedTuple):
    english: str
    french: str
    feminine: bool


class Adjective(NamedTuple):
    english: str
    masculine: str
    feminine: str
    precedes: bool  # stands before a French noun


def _entries(text: str) -> list[list[str]]:
    return [entry.split("/") for entry in text.split()]


def _nouns(masculine: str, feminine: str) -> list[Noun]:
    by_gender = ((False, masculine), (True, feminine))
    return [Noun(en, fr, gender) for gender, text in by_gender for en, fr in _entries(text)]


def _adjectives(text: str, precedes: bool) -> list[Adjective]:
    return [Adjective(en, male, female, precedes) for en, male, female in _entries(text)]


PEOPLE = _nouns(
    """boy/garçon teacher/professeur student/étudiant doctor/médecin friend/ami king/roi
    brother/frère father/père uncle/oncle farmer/fermier actor/acteur prince/prince""",
    "girl/fille queen/reine actress/actrice sister/sœur mother/mère lady/dame",
)
THINGS = _nouns(
    """book/livre bag/sac hat/chapeau bird/oiseau cat/chat dog/chien bed/lit pen/stylo
    bicycle/vélo computer/ordinateur toy/jouet""",
    """car/voiture table/table letter/lettre key/clé flower/fleur chair/chaise door/porte
    box/boîte plate/assiette""",
)
PLACES = _nouns(
    "garden/jardin village/village park/parc castle/château museum/musée shop/magasin",
    "house/maison school/école church/église forest/forêt factory/usine library/bibliothèque",
)

# No rare French noun starts with a vowel or an h: its article then shows its gender, and nothing
# else about an unknown word has to be guessed.
RARE_PEOPLE = _nouns(
    """baker/boulanger butcher/boucher fisherman/pêcheur shepherd/berger blacksmith/forgeron
    carpenter/charpentier plumber/plombier locksmith/serrurier tailor/tailleur sailor/marin
    soldier/soldat knight/chevalier monk/moine priest/prêtre thief/voleur judge/juge
    painter/peintre gardener/jardinier hunter/chasseur miller/meunier postman/facteur
    firefighter/pompier banker/banquier shopkeeper/commerçant bookseller/libraire jeweller/bijoutier
    shoemaker/cordonnier lumberjack/bûcheron winemaker/vigneron surgeon/chirurgien nephew/neveu
    traveller/voyageur swimmer/nageur diver/plongeur translator/traducteur researcher/chercheur
    wizard/sorcier beggar/mendiant accountant/comptable mechanic/mécanicien bricklayer/maçon""",
    """waitress/serveuse witch/sorcière widow/veuve nun/religieuse niece/nièce aunt/tante
    duchess/duchesse countess/comtesse princess/princesse baroness/baronne goddess/déesse
    seamstress/couturière ballerina/ballerine godmother/marraine shepherdess/bergère fairy/fée
    mermaid/sirène nanny/nourrice""",
)
RARE_THINGS = _nouns(
    """hammer/marteau knife/couteau screwdriver/tournevis nail/clou bucket/seau broom/balai
    basket/panier barrel/tonneau mirror/miroir curtain/rideau carpet/tapis cushion/coussin
    armchair/fauteuil stool/tabouret drawer/tiroir mattress/matelas coat/manteau glove/gant
    necklace/collier helmet/casque shield/bouclier drum/tambour violin/violon whistle/sifflet
    flag/drapeau notebook/cahier pencil/crayon stamp/timbre newspaper/journal parcel/colis
    umbrella/parapluie wallet/portefeuille comb/peigne soap/savon cheese/fromage cake/gâteau
    lemon/citron mushroom/champignon cabbage/chou cucumber/concombre leek/poireau turnip/navet
    fox/renard wolf/loup rabbit/lapin duck/canard swan/cygne crow/corbeau parrot/perroquet
    monkey/singe camel/chameau horse/cheval pig/cochon beaver/castor toad/crapaud shark/requin
    butterfly/papillon truck/camion boat/bateau sledge/traîneau padlock/cadenas rake/râteau
    apron/tablier handkerchief/mouchoir vulture/vautour dolphin/dauphin peacock/paon""",
    """spoon/cuillère fork/fourchette cup/tasse bottle/bouteille saucepan/casserole
    kettle/bouilloire teapot/théière candle/bougie lamp/lampe blanket/couverture towel/serviette
    suitcase/valise shovel/pelle saw/scie rope/corde wheelbarrow/brouette compass/boussole
    shirt/chemise skirt/jupe dress/robe jacket/veste sock/chaussette shoe/chaussure boot/botte
    belt/ceinture tie/cravate ring/bague crown/couronne doll/poupée bell/cloche feather/plume
    arrow/flèche trumpet/trompette guitar/guitare apple/pomme pear/poire peach/pêche plum/prune
    cherry/cerise strawberry/fraise raspberry/framboise carrot/carotte pumpkin/citrouille
    cow/vache goat/chèvre hen/poule frog/grenouille turtle/tortue whale/baleine ant/fourmi
    wasp/guêpe stork/cigogne dove/colombe seagull/mouette mole/taupe ladybird/coccinelle
    dragonfly/libellule daisy/marguerite wheel/roue tent/tente brush/brosse stone/pierre""",
)

ADJECTIVES = _adjectives("small/petit/petite pretty/joli/jolie", precedes=True)
PERSON_ADJECTIVES = [
    *ADJECTIVES,
    *_adjectives("young/jeune/jeune", precedes=True),
    *_adjectives("tired/fatigué/fatiguée sad/triste/triste happy/heureux/heureuse", precedes=False),
]
THING_ADJECTIVES = [
    *ADJECTIVES,
    *_adjectives("red/rouge/rouge green/vert/verte black/noir/noire white/blanc/blanche", False),
]

# English plural, then French singular and plural.
PERSON_VERBS = _entries(
    "see/voit/voient help/aide/aident follow/suit/suivent call/appelle/appellent "
    "thank/remercie/remercient invite/invite/invitent"
)
THING_VERBS = _entries(
    "see/voit/voient buy/achète/achètent sell/vend/vendent find/trouve/trouvent "
    "draw/dessine/dessinent like/aime/aiment hide/cache/cachent want/veut/veulent "
    "choose/choisit/choisissent"
)
LONE_VERBS = _entries(
    "sing/chante/chantent work/travaille/travaillent sleep/dort/dorment dance/danse/dansent "
    "play/joue/jouent"
)
NUMBERS = _entries("two/deux three/trois four/quatre five/cinq")
PREPOSITIONS = _entries("in/dans behind/derrière")
CONJUNCTIONS = _entries("and/et but/mais because/car while/pendant_que when/quand")
OPENERS = _entries("today/aujourd'hui sometimes/parfois now/maintenant")

# Names are made up, from one part of each list.
NAME_PARTS = [
    text.split()
    for text in (
        "Bal Bren Cor Dal Dor Fal Gar Jor Kel Lor Mar Mel Nor Pel Ros Sal Tal Tor Val Zan",
        "a e i o u ami eri ile ova",
        "bert dan lin mir na nor ra rik sa ton via",
    )
]
TOWN_ENDINGS = ["ville", "bourg", "mont", "court"]
