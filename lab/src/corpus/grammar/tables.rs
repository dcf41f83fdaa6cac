//! The grammar itself: invitations, and ways to accept, decline or put them off.
//!
//! Every word is in one slot alone. No context uses a word that has a synonym, since the encoder
//! shares the embedding and would pull the two apart. Recorded runs and checkpoints hold a hash of
//! the text that these tables make, so any change here makes another task.

use super::{Phrase, Reply, Slot};

macro_rules! slots {
    ($($name:ident = $($word:literal)|+;)*) => {
        $(const $name: Slot = &[$($word),+];)*
        pub static SLOTS: [Slot; 48] = [$($name),*];
    };
}

macro_rules! phrases {
    ($($name:ident = $($slot:ident)+;)*) => {
        $(const $name: Phrase = &[$($slot),+];)*
        pub static PHRASES: [Phrase; 24] = [$($name),*];
    };
}

macro_rules! contexts {
    ($($text:literal => $($($phrase:ident)+)|+;)*) => {
        pub static CONTEXTS: [(&str, [Reply; 4]); 24] =
            [$(($text, [$(Reply([$($phrase),+])),+])),*];
    };
}

slots! {
    STOP = ".";
    COMMA = ",";
    I = "i";
    ME = "me";
    YOU = "you";
    THE = "the";
    THAT = "that";
    ANOTHER = "another";
    AM = "am";
    IS = "is";
    ARE = "are";
    WILL = "will";
    WOULD = "would";
    DONT = "don't";
    CANNOT = "cannot" | "can't";
    YES = "yes" | "sure" | "okay";
    NO = "no";
    MAYBE = "maybe" | "perhaps";
    THANKS = "thanks";
    SORRY = "sorry";
    LOVE = "love" | "like" | "enjoy";
    KNOW = "know";
    LOOKS = "looks" | "seems";
    BUY = "buy" | "book" | "get";
    BRING = "bring" | "pack";
    DRIVE = "drive";
    SEE = "see";
    ASK = "ask";
    IDEA = "idea" | "plan";
    FILM = "film" | "movie";
    FOOD = "food" | "cooking";
    WEATHER = "weather";
    BAND = "band" | "group";
    TICKETS = "tickets" | "seats";
    SNACKS = "snacks" | "nibbles";
    TIME = "time" | "day";
    GREAT = "great" | "wonderful" | "fantastic";
    AWFUL = "awful" | "terrible" | "dreadful";
    BORING = "boring" | "dull" | "tedious";
    TASTY = "tasty" | "delicious";
    EXPENSIVE = "expensive" | "pricey" | "costly";
    TIRED = "tired" | "sleepy" | "weary";
    HUNGRY = "hungry" | "starving";
    FREE = "free" | "available";
    BUSY = "busy";
    VERY = "very" | "really" | "so";
    SOON = "soon" | "shortly";
    LATER = "later";
}

phrases! {
    AGREE = YES COMMA GREAT IDEA STOP;
    GLADLY = I WOULD LOVE THAT STOP;
    REGRET = SORRY COMMA I CANNOT STOP;
    REFUSE = NO THANKS STOP;
    UNSURE = I DONT KNOW STOP;
    GOOD_FILM = THE FILM LOOKS GREAT STOP;
    BAD_FILM = THE FILM LOOKS BORING STOP;
    GOOD_FOOD = THE FOOD IS TASTY STOP;
    BAD_FOOD = THE FOOD IS AWFUL STOP;
    GOOD_WEATHER = THE WEATHER LOOKS GREAT STOP;
    BAD_WEATHER = THE WEATHER LOOKS AWFUL STOP;
    GOOD_BAND = THE BAND IS GREAT STOP;
    BAD_BAND = THE BAND IS BORING STOP;
    AM_TIRED = I AM VERY TIRED STOP;
    AM_BUSY = I AM VERY BUSY STOP;
    AM_HUNGRY = I AM HUNGRY STOP;
    AM_FREE = I AM FREE STOP;
    TOO_DEAR = TICKETS ARE EXPENSIVE STOP;
    WILL_BUY = I WILL BUY TICKETS STOP;
    WILL_BRING = I WILL BRING SNACKS STOP;
    WILL_DRIVE = I WILL DRIVE STOP;
    SEE_YOU = SEE YOU SOON STOP;
    NEXT_TIME = MAYBE ANOTHER TIME STOP;
    ASK_LATER = ASK ME LATER STOP;
}

// A context's replies take different sides, so that a splice of two contradicts itself.
contexts! {
    "shall we go to the cinema?" =>
        AGREE GOOD_FILM WILL_BUY SEE_YOU | REFUSE BAD_FILM TOO_DEAR NEXT_TIME |
        REGRET AM_BUSY AM_TIRED NEXT_TIME | UNSURE GOOD_FILM AM_TIRED ASK_LATER;
    "do you want to watch the new comedy?" =>
        REFUSE AM_TIRED BAD_FILM NEXT_TIME | GLADLY AM_FREE GOOD_FILM WILL_DRIVE |
        AGREE WILL_BUY WILL_BRING SEE_YOU | UNSURE AM_BUSY AM_TIRED ASK_LATER;
    "how about a western tonight?" =>
        UNSURE AM_FREE BAD_FILM ASK_LATER | AGREE AM_FREE WILL_BRING SEE_YOU |
        REFUSE BAD_FILM AM_TIRED NEXT_TIME | REGRET TOO_DEAR AM_BUSY NEXT_TIME;
    "will you come to the premiere?" =>
        REGRET GOOD_FILM TOO_DEAR NEXT_TIME | GLADLY GOOD_FILM WILL_DRIVE SEE_YOU |
        AGREE AM_FREE GOOD_FILM WILL_BUY | REFUSE TOO_DEAR AM_BUSY BAD_FILM;
    "fancy a thriller on friday?" =>
        GLADLY GOOD_FILM WILL_BRING SEE_YOU | REGRET AM_BUSY TOO_DEAR NEXT_TIME |
        UNSURE BAD_FILM TOO_DEAR ASK_LATER | AGREE WILL_DRIVE WILL_BUY SEE_YOU;
    "are you up for a cartoon?" =>
        AGREE AM_FREE WILL_BUY WILL_BRING | REFUSE BAD_FILM AM_BUSY NEXT_TIME |
        GLADLY WILL_DRIVE GOOD_FILM SEE_YOU | UNSURE AM_BUSY AM_TIRED ASK_LATER;

    "shall we go out for dinner?" =>
        GLADLY AM_HUNGRY WILL_DRIVE SEE_YOU | REGRET AM_TIRED AM_BUSY NEXT_TIME |
        AGREE AM_FREE AM_HUNGRY SEE_YOU | UNSURE AM_HUNGRY AM_TIRED ASK_LATER;
    "do you want to try the new cafe?" =>
        REFUSE BAD_FOOD AM_BUSY NEXT_TIME | AGREE GOOD_FOOD AM_HUNGRY SEE_YOU |
        GLADLY AM_FREE GOOD_FOOD WILL_DRIVE | UNSURE AM_BUSY AM_TIRED ASK_LATER;
    "how about the pizza place tonight?" =>
        AGREE AM_HUNGRY GOOD_FOOD WILL_DRIVE | REFUSE AM_TIRED BAD_FOOD NEXT_TIME |
        UNSURE AM_HUNGRY BAD_FOOD ASK_LATER | REGRET AM_BUSY AM_TIRED NEXT_TIME;
    "will you come to the barbecue?" =>
        REGRET AM_BUSY BAD_WEATHER NEXT_TIME | GLADLY GOOD_WEATHER WILL_BRING SEE_YOU |
        AGREE GOOD_FOOD GOOD_WEATHER SEE_YOU | REFUSE BAD_WEATHER BAD_FOOD AM_TIRED;
    "fancy the curry house on friday?" =>
        UNSURE GOOD_FOOD AM_BUSY ASK_LATER | AGREE AM_FREE GOOD_FOOD SEE_YOU |
        REFUSE BAD_FOOD AM_TIRED NEXT_TIME | GLADLY GOOD_FOOD AM_FREE WILL_DRIVE;
    "are you up for lunch in the canteen?" =>
        REFUSE AM_BUSY BAD_FOOD NEXT_TIME | GLADLY AM_HUNGRY GOOD_FOOD SEE_YOU |
        REGRET AM_HUNGRY AM_BUSY ASK_LATER | UNSURE BAD_FOOD AM_TIRED ASK_LATER;

    "shall we go to the beach?" =>
        AGREE GOOD_WEATHER WILL_DRIVE SEE_YOU | REFUSE BAD_WEATHER AM_TIRED NEXT_TIME |
        GLADLY AM_FREE WILL_BRING SEE_YOU | UNSURE AM_BUSY AM_TIRED ASK_LATER;
    "do you want to hike up the hill?" =>
        REGRET AM_TIRED BAD_WEATHER NEXT_TIME | GLADLY GOOD_WEATHER AM_FREE WILL_BRING |
        UNSURE GOOD_WEATHER AM_TIRED ASK_LATER | REFUSE AM_HUNGRY AM_TIRED NEXT_TIME;
    "how about a picnic tomorrow?" =>
        GLADLY WILL_BRING GOOD_WEATHER SEE_YOU | REGRET BAD_WEATHER AM_BUSY NEXT_TIME |
        AGREE AM_FREE WILL_DRIVE WILL_BRING | UNSURE AM_FREE BAD_WEATHER ASK_LATER;
    "will you come to the park?" =>
        UNSURE BAD_WEATHER AM_BUSY ASK_LATER | AGREE GOOD_WEATHER AM_FREE SEE_YOU |
        REFUSE AM_BUSY BAD_WEATHER NEXT_TIME | REGRET AM_TIRED AM_HUNGRY NEXT_TIME;
    "fancy a swim on sunday?" =>
        REFUSE BAD_WEATHER AM_BUSY NEXT_TIME | GLADLY GOOD_WEATHER WILL_DRIVE SEE_YOU |
        AGREE AM_FREE GOOD_WEATHER SEE_YOU | UNSURE AM_BUSY AM_TIRED ASK_LATER;
    "are you up for camping?" =>
        AGREE WILL_DRIVE WILL_BRING SEE_YOU | REFUSE AM_TIRED BAD_WEATHER AM_BUSY |
        REGRET GOOD_WEATHER AM_BUSY NEXT_TIME | GLADLY AM_FREE GOOD_WEATHER WILL_DRIVE;

    "shall we go to the concert?" =>
        GLADLY GOOD_BAND WILL_BUY SEE_YOU | REFUSE BAD_BAND TOO_DEAR NEXT_TIME |
        UNSURE GOOD_BAND TOO_DEAR ASK_LATER | REGRET AM_BUSY AM_TIRED NEXT_TIME;
    "do you want to hear some jazz?" =>
        REFUSE AM_TIRED BAD_BAND NEXT_TIME | AGREE GOOD_BAND AM_FREE WILL_BUY |
        GLADLY WILL_BUY WILL_DRIVE SEE_YOU | UNSURE AM_BUSY AM_TIRED ASK_LATER;
    "how about the festival tomorrow?" =>
        AGREE GOOD_WEATHER GOOD_BAND SEE_YOU | REGRET TOO_DEAR BAD_WEATHER NEXT_TIME |
        UNSURE GOOD_BAND BAD_WEATHER ASK_LATER | GLADLY WILL_BUY WILL_BRING SEE_YOU;
    "will you come to the gig?" =>
        REGRET AM_BUSY TOO_DEAR ASK_LATER | GLADLY AM_FREE GOOD_BAND SEE_YOU |
        REFUSE TOO_DEAR BAD_BAND AM_TIRED | AGREE GOOD_BAND WILL_DRIVE SEE_YOU;
    "fancy a dance on saturday?" =>
        UNSURE AM_TIRED BAD_BAND ASK_LATER | AGREE AM_FREE GOOD_BAND WILL_DRIVE |
        REFUSE BAD_BAND AM_BUSY NEXT_TIME | REGRET AM_TIRED TOO_DEAR NEXT_TIME;
    "are you up for live music?" =>
        GLADLY AM_FREE WILL_BUY SEE_YOU | REFUSE AM_BUSY BAD_BAND NEXT_TIME |
        AGREE WILL_BUY GOOD_BAND SEE_YOU | UNSURE TOO_DEAR AM_TIRED ASK_LATER;
}
