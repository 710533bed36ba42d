"""The three reference conversations."""

SOURCE = '''
from typing import Literal

def say_hello(name: str):
    """Greet someone."""
    return f"Hello, {name}!"

def add_numbers(number1: float, number2: float):
    """Add two numbers."""
    return number1 + number2

def cactify_name(name: str):
    """Turn a name into its cactus version."""
    return name + "actus"

def get_user_location():
    """The city that the user is in."""
    return {"city": "Tokyo"}

def get_weather(location: str, unit: Literal["celsius", "fahrenheit"] = "celsius"):
    """The current weather in a city."""
    return {"temp_c": 18, "conditions": "cloudy"}

def search_web(query: str):
    """Search the web."""
    return "nothing"
'''
SEVERAL = ["Say hello to Bob.", "Add 28 to 12.", "Say hello to Sarah."]
SEVERAL_CALLS = [
    ("say_hello", {"name": "Bob"}),
    ("add_numbers", {"number1": 28, "number2": 12}),
    ("say_hello", {"name": "Sarah"}),
]
MEMORY = ["What is the cactus version of Colin?", "And Simon?", "Which names came up?"]
CHAIN = "What is the weather where I am, in celsius?"
CHAIN_TOOLS = "get_user_location,get_weather,search_web"


def made(turn):
    return [(call.name, call.arguments) for call in turn.calls if not call.error]


# The same three conversations under other names and in other words.
REWORDED_SOURCE = '''
def wave_to(person: str):
    """Wave at a person."""
    return f"*waves at {person}*"

def multiply(a: float, b: float):
    """The product of two numbers."""
    return a * b

def pirate_name(name: str):
    """What a person would be called as a pirate."""
    return f"Captain {name}beard"

def current_town():
    """The town where the user is now."""
    return {"town": "Porto"}

def air_quality(town: str):
    """Today's air quality in a town."""
    return {"index": 37, "rating": "good"}

def search_news(topic: str):
    """Search the news."""
    return "nothing"
'''
