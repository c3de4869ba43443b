"""The columns that are drawn by chance alone, and how often each label comes up."""

_NONE = "None or Unspecified"
_ALL = "BL MG SSL TEX TTT WL"

STATES = {
    "Florida": 15, "Texas": 13, "California": 8, "Washington": 4, "Georgia": 4, "Maryland": 3, "Ohio": 3,
    "Mississippi": 3, "Colorado": 3, "Illinois": 3, "New Jersey": 3, "North Carolina": 3, "Tennessee": 3,
    "Alabama": 3, "Pennsylvania": 2, "South Carolina": 2, "Arizona": 2, "New York": 2, "Connecticut": 2,
    "Minnesota": 2, "Missouri": 2, "Nevada": 2, "Louisiana": 2, "Kentucky": 1, "Maine": 1, "Indiana": 1,
    "Arkansas": 1, "New Mexico": 1, "Utah": 1, "Unspecified": 1, "Wisconsin": 1, "Oregon": 1,
}  # fmt: skip

# In the file's order. Column: (the product groups it applies to, the weight of each label).
OPTIONS: dict[str, tuple[str, dict[str, int]]] = {
    "Drive_System": ("BL", {"Four Wheel Drive": 53, "Two Wheel Drive": 47}),
    "Enclosure": (_ALL, {"OROPS": 43, "EROPS": 32, "EROPS w AC": 25}),
    "Forks": ("BL SSL WL", {_NONE: 91, "Yes": 9}),
    "Pad_Type": ("BL", {_NONE: 83, "Reversible": 12, "Street": 5}),
    "Ride_Control": ("BL WL", {"No": 52, _NONE: 43, "Yes": 5}),
    "Stick": ("BL", {"Standard": 61, "Extended": 39}),
    "Transmission": ("BL MG TTT", {"Standard": 64, "Powershift": 18, "Hydrostatic": 10, _NONE: 8}),
    "Turbocharged": ("BL", {_NONE: 95, "Yes": 5}),
    "Blade_Extension": ("MG", {_NONE: 96, "Yes": 4}),
    "Blade_Width": ("MG", {_NONE: 41, "14'": 35, "12'": 19, "16'": 4, "<12'": 1}),
    "Enclosure_Type": ("MG", {_NONE: 89, "Low Profile": 7, "High Profile": 4}),
    "Engine_Horsepower": ("MG", {"No": 95, "Variable": 5}),
    "Hydraulics": ("MG SSL TEX TTT WL", {"2 Valve": 45, "Standard": 29, "Auxiliary": 24, "3 Valve": 2}),
    "Pushblock": ("MG", {_NONE: 81, "Yes": 19}),
    "Ripper": ("MG TTT", {_NONE: 80, "Yes": 7, "Single Shank": 7, "Multi Shank": 6}),
    "Scarifier": ("MG", {_NONE: 50, "Yes": 50}),
    "Tip_Control": ("MG", {_NONE: 78, "Sideshift & Tip": 16, "Tip": 6}),
    "Tire_Size": ("MG WL", {_NONE: 48, "20.5": 20, "23.5": 12, '14"': 10, "26.5": 7, '17.5"': 3}),
    "Coupler": ("SSL TEX WL", {_NONE: 76, "Manual": 18, "Hydraulic": 6}),
    "Coupler_System": ("SSL", {_NONE: 79, "Yes": 21}),
    "Grouser_Tracks": ("SSL", {_NONE: 86, "Yes": 14}),
    "Hydraulics_Flow": ("SSL", {"Standard": 97, "High Flow": 3}),
    "Track_Type": ("TEX", {"Steel": 78, "Rubber": 22}),
    "Undercarriage_Pad_Width": ("TEX", {_NONE: 80, "32 inch": 8, "24 inch": 7, "28 inch": 5}),
    "Stick_Length": ("TEX", {_NONE: 86, "9' 6\"": 6, "10' 6\"": 5, "11' 0\"": 3}),
    "Thumb": ("TEX", {_NONE: 82, "Manual": 10, "Hydraulic": 8}),
    "Pattern_Changer": ("TEX", {_NONE: 85, "Yes": 15}),
    "Grouser_Type": ("TEX", {"Double": 90, "Triple": 10}),
    "Backhoe_Mounting": ("TTT", {_NONE: 99, "Yes": 1}),
    "Blade_Type": ("TTT", {"PAT": 38, _NONE: 35, "Straight": 12, "Semi U": 8, "VPAT": 7}),
    "Travel_Controls": ("TTT", {_NONE: 83, "Differential Steer": 8, "Finger Tip": 6, "Lever": 3}),
    "Differential_Type": ("WL", {"Standard": 98, "Limited Slip": 2}),
    "Steering_Controls": ("WL", {"Conventional": 99, "Command Control": 1}),
}
